import pytest


@pytest.mark.parametrize(
    ("result", "severity"), [("part.delay()", "error"), ("app.AsyncResult(key)", "warning")]
)
def test_a_result_that_is_looked_up_may_be_there_already(project, result, severity):
    tasks = f"@app.task\ndef part(): ...\n@app.task\ndef whole(key):\n    {result}.get()\n"
    report = project.with_tasks(tasks).json("check", "--select", "CQL801")
    assert [each["severity"] for each in report["findings"]] == [severity]
