"""render.yaml, the blueprint of Render."""

from collections.abc import Iterator

from celery_queue_lint.deploy import images
from celery_queue_lint.deploy.launch import count_in
from celery_queue_lint.deploy.launcher_files import LauncherFiles
from celery_queue_lint.deploy.service import Service
from celery_queue_lint.deploy.yaml_data import as_text, dig, document, holding, mappings, place_of
from celery_queue_lint.model.values import HOLE

find = holding(
    "startCommand|dockerCommand",
    lambda each: any(isinstance(dig(each, key), list) for key in ("services", "projects")),
)


def read(path: str, launchers: LauncherFiles) -> Iterator[Service]:
    blueprint = document(path, launchers)
    groups = {
        as_text(g.get("name")): mappings(g.get("envVars"))
        for g in mappings(dig(blueprint, "envVarGroups"))
    }
    environments = [
        e for p in mappings(dig(blueprint, "projects")) for e in mappings(p.get("environments"))
    ]
    for holder in (blueprint, *environments):
        for service in mappings(dig(holder, "services")):
            command = service.get("startCommand") or service.get("dockerCommand")
            listed = mappings(service.get("envVars"))
            named = [as_text(each["fromGroup"]) for each in listed if "fromGroup" in each]
            variables = [*(each for name in named for each in groups.get(name, ())), *listed]
            if isinstance(command, str):
                image = images.presumed(launchers)
                env = {as_text(v.get("key")): as_text(v.get("value", HOLE)) for v in variables}
                yield Service(
                    command=str(command),
                    location=place_of(command, path),
                    name=str(as_text(service.get("name"))),
                    group=path,
                    env={**image.env, **env} if "dockerCommand" in service else env,
                    hidden_env=any(name not in groups for name in named),
                    replicas=count_in(
                        dig(service, "scaling", "maxInstances") or service.get("numInstances", "1")
                    ),
                    copies=image.copies,
                )
