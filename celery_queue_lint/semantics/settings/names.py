"""Celery's settings: names, defaults and keys. Tests compare them with the installed Celery."""

# (prefix of the new names, prefix of the old names): the rest of each name
_GROUPS = {
    ("", "CELERY_"): (
        "accept_content arangodb_backend_settings couchbase_backend_settings enable_utc "
        "imports include mongodb_backend_settings timezone"
    ),
    ("azureblockblob_", "AZUREBLOCKBLOB_"): (
        "base_path connection_timeout container_name read_timeout retry_increment_base "
        "retry_initial_backoff_sec retry_max_attempts"
    ),
    ("beat_", "CELERYBEAT_"): (
        "cron_starting_deadline enable_remote_control max_loop_interval "
        "remote_control_max_tick_age schedule schedule_filename scheduler sync_every"
    ),
    ("broker_", "BROKER_"): (
        "channel_error_retry connection_max_retries connection_retry "
        "connection_retry_on_startup connection_timeout failover_strategy heartbeat "
        "heartbeat_checkrate host login_method native_delayed_delivery_queue_type password "
        "pool_acquire_timeout pool_limit port read_url transport transport_options url "
        "use_ssl user vhost write_url"
    ),
    ("cache_", "CELERY_CACHE_"): ("backend backend_options"),
    ("cassandra_", "CASSANDRA_"): (
        "auth_kwargs auth_provider bundle_path entry_ttl keyspace options port "
        "read_consistency servers table write_consistency"
    ),
    ("control_", "CONTROL_"): ("exchange queue_durable queue_exclusive queue_expires queue_ttl"),
    ("cosmosdbsql_", "COSMOSDBSQL_"): (
        "collection_name consistency_level database_name max_retry_attempts max_retry_wait_time"
    ),
    ("database_", "DATABASE_"): (
        "create_tables_at_setup engine_callback engine_options short_lived_sessions "
        "table_names table_schemas url"
    ),
    ("elasticsearch_", "CELERY_ELASTICSEARCH_"): (
        "max_retries retry_on_timeout save_meta_as_text timeout"
    ),
    ("event_", "CELERY_EVENT_"): (
        "exchange queue_durable queue_exclusive queue_expires queue_prefix queue_ttl serializer"
    ),
    ("gcs_", "GCS_"): ("base_path bucket project ttl"),
    ("redis_", "CELERY_REDIS_"): (
        "backend_use_ssl db host max_connections password port retry_on_timeout "
        "socket_connect_timeout socket_keepalive socket_timeout username"
    ),
    ("result_", "CELERY_RESULT_"): (
        "accept_content backend backend_always_retry backend_base_sleep_between_retries_ms "
        "backend_max_retries backend_max_sleep_between_retries_ms backend_transport_options "
        "cache_max chord_expires chord_join_timeout chord_retry_interval compression exchange "
        "exchange_type expires extended failure_expires persistent serializer"
    ),
    ("s3_", "S3_"): ("access_key_id base_path bucket endpoint_url region secret_access_key"),
    ("security_", "CELERY_SECURITY_"): ("cert_store certificate digest key key_password"),
    ("task_", "CELERY_"): (
        "acks_late acks_on_failure acks_on_failure_or_timeout acks_on_timeout "
        "allow_error_cb_on_chord_header always_eager annotations compression "
        "create_missing_queue_exchange_type create_missing_queue_type create_missing_queues "
        "default_delivery_mode default_exchange default_exchange_type default_priority "
        "default_queue default_queue_type default_rate_limit default_routing_key "
        "eager_propagates ignore_result inherit_parent_priority protocol publish_retry "
        "publish_retry_policy queue_max_priority queues reject_on_worker_lost "
        "remote_tracebacks repr_maxlevels retry_on_worker_lost routes send_sent_event "
        "serializer soft_time_limit store_eager_result store_errors_even_if_ignored "
        "time_limit track_started"
    ),
    ("worker_", "CELERYD_"): (
        "agent autoscaler cancel_long_running_tasks_on_connection_loss concurrency consumer "
        "deduplicate_successful_tasks detect_quorum_queues direct disable_prefetch "
        "disable_rate_limits enable_prefetch_count_reduction enable_remote_control "
        "enable_soft_shutdown_on_idle eta_task_limit hijack_root_logger log_color log_datefmt "
        "log_format lost_wait max_memory_per_child max_tasks_per_child pool pool_putlocks "
        "pool_restarts pool_start_method prefetch_multiplier proc_alive_timeout "
        "redirect_stdouts redirect_stdouts_level send_task_events soft_shutdown_timeout "
        "state_db task_log_datefmt task_log_format timer timer_precision"
    ),
}
_IRREGULAR = {
    "database_engine_options": "CELERY_RESULT_ENGINE_OPTIONS",
    "database_short_lived_sessions": "CELERY_RESULT_DB_SHORT_LIVED_SESSIONS",
    "database_table_names": "CELERY_RESULT_DB_TABLENAMES",
    "database_url": "CELERY_RESULT_DBURI",
    "enable_utc": "ENABLE_UTC",
    "result_accept_content": "RESULT_ACCEPT_CONTENT",
    "result_cache_max": "CELERY_MAX_CACHED_RESULTS",
    "result_expires": "CELERY_TASK_RESULT_EXPIRES",
    "task_compression": "CELERY_MESSAGE_COMPRESSION",
    "task_eager_propagates": "CELERY_EAGER_PROPAGATES_EXCEPTIONS",
    "task_protocol": "CELERY_TASK_PROTOCOL",
    "task_publish_retry": "CELERY_TASK_PUBLISH_RETRY",
    "task_publish_retry_policy": "CELERY_TASK_PUBLISH_RETRY_POLICY",
    "task_send_sent_event": "CELERY_SEND_TASK_SENT_EVENT",
    "task_serializer": "CELERY_TASK_SERIALIZER",
    "task_soft_time_limit": "CELERYD_TASK_SOFT_TIME_LIMIT",
    "task_time_limit": "CELERYD_TASK_TIME_LIMIT",
    "worker_direct": "CELERY_WORKER_DIRECT",
    "worker_disable_rate_limits": "CELERY_DISABLE_RATE_LIMITS",
    "worker_enable_remote_control": "CELERY_ENABLE_REMOTE_CONTROL",
    "worker_lost_wait": "CELERYD_WORKER_LOST_WAIT",
    "worker_redirect_stdouts": "CELERY_REDIRECT_STDOUTS",
    "worker_redirect_stdouts_level": "CELERY_REDIRECT_STDOUTS_LEVEL",
    "worker_send_task_events": "CELERY_SEND_EVENTS",
}

OLD_NAMES = {
    new + rest: _IRREGULAR.get(new + rest, old + rest.upper())
    for (new, old), names in _GROUPS.items()
    for rest in names.split()
}
NEW_NAMES = {old: new for new, old in OLD_NAMES.items()}

# Which of these a given 5.x knows is not recorded.
ADDED_IN_CELERY_5 = frozenset(
    "azureblockblob_base_path azureblockblob_connection_timeout azureblockblob_read_timeout "  # noqa: SIM905
    "beat_cron_starting_deadline beat_enable_remote_control beat_remote_control_max_tick_age "
    "broker_channel_error_retry broker_connection_retry_on_startup broker_pool_acquire_timeout "
    "broker_native_delayed_delivery_queue_type cassandra_bundle_path control_queue_durable "
    "control_queue_exclusive database_create_tables_at_setup database_engine_callback "
    "event_queue_durable event_queue_exclusive gcs_base_path gcs_bucket gcs_project gcs_ttl "
    "redis_username result_chord_expires result_failure_expires security_key_password "
    "task_acks_on_failure task_acks_on_timeout task_allow_error_cb_on_chord_header "
    "task_create_missing_queue_exchange_type task_create_missing_queue_type "
    "task_default_queue_type task_repr_maxlevels task_retry_on_worker_lost "
    "task_store_eager_result worker_cancel_long_running_tasks_on_connection_loss "
    "worker_deduplicate_successful_tasks worker_detect_quorum_queues worker_disable_prefetch "
    "worker_enable_prefetch_count_reduction worker_enable_soft_shutdown_on_idle "
    "worker_eta_task_limit worker_log_datefmt worker_pool_start_method "
    "worker_soft_shutdown_timeout worker_task_log_datefmt".split()
)

DEFAULTS = {
    "worker_prefetch_multiplier": 4,
    "worker_pool": "prefork",
    "task_default_queue": "celery",
    **dict.fromkeys(("task_serializer", "result_serializer"), "json"),
    **dict.fromkeys(("task_time_limit", "task_soft_time_limit", "worker_concurrency"), None),
    **dict.fromkeys(("task_acks_late", "task_always_eager", "task_ignore_result"), False),
    **dict.fromkeys(("task_eager_propagates", "task_track_started"), False),
    **dict.fromkeys(
        ("enable_utc", "task_create_missing_queues", "worker_hijack_root_logger"), True
    ),
}

ENTRY_KEYS = frozenset(
    "app args kwargs last_run_at name options relative schedule task total_run_count".split()  # noqa: SIM905
)
NOT_IN_A_ROUTE = frozenset(
    "args callbacks chain chord countdown errbacks eta expires kwargs name reply_to retries "  # noqa: SIM905
    "shadow soft_time_limit task_id time_limit".split()
)
