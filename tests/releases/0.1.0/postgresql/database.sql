SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA dbos;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE dbos.application_versions (
    version_id text NOT NULL,
    version_name text NOT NULL,
    version_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text
);
CREATE TABLE dbos.dbos_migrations (
    version bigint NOT NULL
);
CREATE TABLE dbos.durable_object_state (
    application_name text NOT NULL,
    object_name text NOT NULL,
    object_id text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.event_dispatch_kv (
    service_name text NOT NULL,
    workflow_fn_name text NOT NULL,
    key text NOT NULL,
    value text,
    update_seq numeric(38,0),
    update_time numeric(38,15)
);
CREATE TABLE dbos.external_objects (
    object_key text NOT NULL,
    store_id text NOT NULL,
    workflow_uuid text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE dbos.notifications (
    message_uuid text DEFAULT gen_random_uuid() NOT NULL,
    destination_uuid text NOT NULL,
    topic text,
    message text NOT NULL,
    created_at_epoch_ms bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    serialization text,
    consumed boolean DEFAULT false NOT NULL,
    consumed_by_function_id integer
);
CREATE TABLE dbos.operation_outputs (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    function_name text DEFAULT ''::text NOT NULL,
    output text,
    error text,
    child_workflow_id text,
    started_at_epoch_ms bigint,
    completed_at_epoch_ms bigint,
    serialization text,
    application_name text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.queues (
    queue_id text DEFAULT (gen_random_uuid())::text NOT NULL,
    name text NOT NULL,
    concurrency integer,
    worker_concurrency integer,
    rate_limit_max integer,
    rate_limit_period_sec double precision,
    priority_enabled boolean DEFAULT false NOT NULL,
    partition_queue boolean DEFAULT false NOT NULL,
    polling_interval_sec double precision DEFAULT 1.0 NOT NULL,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL,
    application_name text,
    partition_concurrency integer,
    partition_worker_concurrency integer,
    partition_rate_limit_max integer,
    partition_rate_limit_period_sec double precision
);
CREATE TABLE dbos.streams (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    "offset" integer NOT NULL,
    function_id integer DEFAULT 0 NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_events (
    workflow_uuid text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_events_history (
    workflow_uuid text NOT NULL,
    function_id integer NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    serialization text
);
CREATE TABLE dbos.workflow_input (
    workflow_uuid text NOT NULL,
    inputs text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.workflow_output (
    workflow_uuid text NOT NULL,
    output text,
    error text,
    retention_timestamp bigint DEFAULT ((EXTRACT(epoch FROM now()) * 1000.0))::bigint NOT NULL
);
CREATE TABLE dbos.workflow_schedules (
    schedule_id text NOT NULL,
    schedule_name text NOT NULL,
    workflow_name text NOT NULL,
    workflow_class_name text,
    schedule text NOT NULL,
    status text DEFAULT 'ACTIVE'::text NOT NULL,
    context text NOT NULL,
    last_fired_at text,
    automatic_backfill boolean DEFAULT false NOT NULL,
    cron_timezone text,
    queue_name text,
    application_name text,
    object_name text,
    object_id text,
    queue_partition_key text
);
CREATE TABLE dbos.workflow_status (
    workflow_uuid text NOT NULL,
    status text,
    name text,
    authenticated_user text,
    assumed_role text,
    authenticated_roles text,
    request text,
    output text,
    error text,
    executor_id text,
    created_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL,
    updated_at bigint DEFAULT ((EXTRACT(epoch FROM clock_timestamp()) * 1000.0))::bigint NOT NULL,
    application_version text,
    application_id text,
    class_name character varying(255) DEFAULT NULL::character varying,
    config_name character varying(255) DEFAULT NULL::character varying,
    recovery_attempts bigint DEFAULT 0,
    queue_name text,
    workflow_timeout_ms bigint,
    workflow_deadline_epoch_ms bigint,
    inputs text,
    started_at_epoch_ms bigint,
    deduplication_id text,
    priority integer DEFAULT 0 NOT NULL,
    queue_partition_key text,
    forked_from text,
    owner_xid text,
    parent_workflow_id text,
    serialization text,
    delay_until_epoch_ms bigint,
    was_forked_from boolean DEFAULT false NOT NULL,
    rate_limited boolean DEFAULT false NOT NULL,
    completed_at bigint,
    attributes jsonb,
    schedule_name text,
    debounce_deadline_epoch_ms bigint,
    is_debounced boolean DEFAULT false NOT NULL,
    application_name text,
    creator_xid text,
    suspend_key text,
    archive_pending boolean,
    result_waiter_ids text[],
    object_name text,
    object_id text
);
CREATE TABLE public.ringtest_calls (
    run_id character varying NOT NULL,
    "position" integer NOT NULL,
    id character varying NOT NULL,
    attempt integer NOT NULL,
    state character varying NOT NULL,
    worker character varying NOT NULL,
    sequence integer,
    verdict character varying,
    result text
);
CREATE TABLE public.ringtest_clips (
    digest character varying NOT NULL,
    used_at double precision NOT NULL
);
CREATE TABLE public.ringtest_dial_turns (
    name character varying NOT NULL,
    next_at double precision NOT NULL
);
CREATE TABLE public.ringtest_failures (
    id bigint NOT NULL,
    run_id character varying NOT NULL,
    target character varying NOT NULL,
    subject text NOT NULL,
    seen_at double precision NOT NULL,
    sighting text NOT NULL
);
CREATE SEQUENCE public.ringtest_failures_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.ringtest_failures_id_seq OWNED BY public.ringtest_failures.id;
CREATE TABLE public.ringtest_posts (
    id bigint NOT NULL,
    kind character varying NOT NULL,
    receiver character varying NOT NULL,
    run_id character varying NOT NULL,
    subject character varying NOT NULL,
    status character varying NOT NULL,
    due_at double precision,
    not_before double precision NOT NULL,
    since double precision NOT NULL,
    worker character varying,
    delivery text NOT NULL,
    alert text
);
CREATE SEQUENCE public.ringtest_posts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.ringtest_posts_id_seq OWNED BY public.ringtest_posts.id;
CREATE TABLE public.ringtest_rulings (
    id bigint NOT NULL,
    run_id character varying NOT NULL,
    call_id character varying NOT NULL,
    finding integer NOT NULL,
    ruling text NOT NULL
);
CREATE SEQUENCE public.ringtest_rulings_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.ringtest_rulings_id_seq OWNED BY public.ringtest_rulings.id;
CREATE TABLE public.ringtest_runs (
    number bigint NOT NULL,
    id character varying NOT NULL,
    status character varying NOT NULL,
    verdict character varying,
    target character varying NOT NULL,
    schedule character varying,
    labels text NOT NULL,
    created_at double precision NOT NULL,
    ended_at double precision,
    planned_calls integer NOT NULL,
    ended_calls integer NOT NULL,
    first_dial_at double precision,
    first_answer_at double precision,
    last_call_at double precision,
    wants_scores boolean NOT NULL,
    is_enqueued boolean NOT NULL,
    is_cancelled boolean NOT NULL,
    error text,
    warnings text,
    idempotency_key character varying,
    request_hash character varying,
    document text NOT NULL,
    plan text NOT NULL
);
CREATE SEQUENCE public.ringtest_runs_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.ringtest_runs_number_seq OWNED BY public.ringtest_runs.number;
CREATE TABLE public.ringtest_schedules (
    name character varying NOT NULL,
    definition text,
    last_tick double precision NOT NULL,
    skipped_ticks integer NOT NULL,
    run_id character varying,
    waiting_since double precision NOT NULL,
    standing text NOT NULL
);
CREATE TABLE public.ringtest_settings (
    name character varying NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.ringtest_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.ringtest_workers (
    id character varying NOT NULL,
    seen_at double precision NOT NULL
);
ALTER TABLE ONLY public.ringtest_failures ALTER COLUMN id SET DEFAULT nextval('public.ringtest_failures_id_seq'::regclass);
ALTER TABLE ONLY public.ringtest_posts ALTER COLUMN id SET DEFAULT nextval('public.ringtest_posts_id_seq'::regclass);
ALTER TABLE ONLY public.ringtest_rulings ALTER COLUMN id SET DEFAULT nextval('public.ringtest_rulings_id_seq'::regclass);
ALTER TABLE ONLY public.ringtest_runs ALTER COLUMN number SET DEFAULT nextval('public.ringtest_runs_number_seq'::regclass);
INSERT INTO dbos.application_versions VALUES ('64d44b3d-8af7-4b9f-bb5e-6052a0975e8c', '1', 1798567101805, 1798567101805, 'ringtest');
INSERT INTO dbos.dbos_migrations VALUES (142);
INSERT INTO dbos.operation_outputs VALUES ('run-20261229-175822-52e6f695', 1, 'prepare', '{"queue":"calls-25bf8e1a2393f110","lanes":1,"size":1}', NULL, NULL, 1798567102904, 1798567105267, 'portable_json', 'ringtest', 1798567105270);
INSERT INTO dbos.operation_outputs VALUES ('run-20261229-175822-52e6f695', 2, 'call', NULL, NULL, 'call-20261229-175822-52e6f695-0-0', 1798567105272, 1798567105276, NULL, 'ringtest', 1798567105275);
INSERT INTO dbos.operation_outputs VALUES ('call-20261229-175822-52e6f695-0-0', 1, 'place', '"ended"', NULL, NULL, 1798567105300, 1798567130548, 'portable_json', 'ringtest', 1798567130554);
INSERT INTO dbos.queues VALUES ('155823e3-190f-4c63-8c8d-97aac64b0e47', 'runs', NULL, 8, NULL, NULL, true, false, 5, 1798567101837, 1798567101829, 'ringtest', NULL, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('ce98af4d-8451-457e-b539-2dd89a4b2ab2', 'calls-25bf8e1a2393f110', 4, 4, NULL, NULL, true, false, 5, 1798567101856, 1798567101855, 'ringtest', NULL, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('882deadf-b7fe-4ce1-97d3-b7f537c4d175', 'calls-3e341d2d9c67be01', 50, 50, NULL, NULL, true, false, 5, 1798567101861, 1798567101860, 'ringtest', NULL, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('003de7a6-f57e-439d-8125-92b96aba13b6', 'calls-5975cf1bba432391', 50, 50, NULL, NULL, true, false, 5, 1798567101866, 1798567101865, 'ringtest', NULL, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('28c446b8-06e1-4cc0-af15-cd4a1538c853', 'calls-dca83e717b1f64eb', 50, 50, NULL, NULL, true, false, 5, 1798567101870, 1798567101870, 'ringtest', NULL, NULL, NULL, NULL);
INSERT INTO dbos.queues VALUES ('c688ef9e-5638-403b-9cec-b518dd1760ca', 'calls-a53ebed84cc82c42', 50, 50, NULL, NULL, true, false, 5, 1798567101875, 1798567101874, 'ringtest', NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_input VALUES ('run-20261229-175822-52e6f695', '{"namedArgs":{},"positionalArgs":["20261229-175822-52e6f695"]}', 1798567102100);
INSERT INTO dbos.workflow_input VALUES ('call-20261229-175822-52e6f695-0-0', '{"namedArgs":{},"positionalArgs":["20261229-175822-52e6f695",0,{"queue":"calls-25bf8e1a2393f110","lanes":1,"size":1},0]}', 1798567105277);
INSERT INTO dbos.workflow_output VALUES ('run-20261229-175822-52e6f695', 'null', NULL, 1798567105285);
INSERT INTO dbos.workflow_output VALUES ('call-20261229-175822-52e6f695-0-0', 'null', NULL, 1798567130557);
INSERT INTO dbos.workflow_status VALUES ('run-20261229-175822-52e6f695', 'SUCCESS', 'run', NULL, NULL, NULL, NULL, NULL, NULL, 'worker-650063a76458', 1798567102090, 1798567105285, '1', '', NULL, NULL, 1, 'runs', NULL, NULL, NULL, 1798567102870, NULL, 0, NULL, NULL, NULL, NULL, 'portable_json', NULL, false, false, 1798567105285, 'null', NULL, NULL, false, 'ringtest', '70f7f55a-0b49-43aa-a816-50cfb1a0c629', NULL, NULL, NULL, NULL, NULL);
INSERT INTO dbos.workflow_status VALUES ('call-20261229-175822-52e6f695-0-0', 'SUCCESS', 'call', NULL, NULL, NULL, NULL, NULL, NULL, 'worker-650063a76458', 1798567105276, 1798567130557, '1', '', NULL, NULL, 1, 'calls-25bf8e1a2393f110', NULL, NULL, NULL, 1798567105289, NULL, 0, NULL, NULL, NULL, 'run-20261229-175822-52e6f695', 'portable_json', NULL, false, false, 1798567130557, 'null', NULL, NULL, false, 'ringtest', '5dee3591-c634-405a-bf4c-27772a58e239', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.ringtest_calls VALUES ('20261229-175822-52e6f695', 0, '20261229-175822-52e6f695-1', 1, 'ended', 'worker-650063a76458', 1, 'fail', '{"id":"20261229-175822-52e6f695-1","scenario":"short","persona":"default","params":{},"seed":560061,"dialled_at":"2026-12-29T17:58:25.322319Z","answered_at":"2026-12-29T17:58:25.385797Z","ended_at":"2026-12-29T17:58:45.342834Z","recording":"calls/20261229-175822-52e6f695-1/recording.wav","verdict":"fail","end_reason":"caller_hung_up","counted":true,"duration_ms":20040.0,"events":[{"step":0,"kind":"say","text":"I would like a room on Friday.","due_ms":4396.0,"due_uncertainty_ms":null,"start_ms":4396.0,"end_ms":6232.0,"outcome":"answered","agent_stop_ms":null,"heard":null,"rule":null,"word_end_ms":null,"recognition_lag_ms":null},{"step":1,"kind":"interrupt","text":"Oh no I really meant Monday morning.","due_ms":7633.0,"due_uncertainty_ms":1.0,"start_ms":7633.0,"end_ms":9608.0,"outcome":"held","agent_stop_ms":null,"heard":null,"rule":null,"word_end_ms":null,"recognition_lag_ms":null}],"agent_speech":[{"start_ms":523.0,"end_ms":960.0,"text":"Hello,","ending":"natural","start_uncertainty_ms":6.0,"end_uncertainty_ms":6.0},{"start_ms":1240.0,"end_ms":3599.0,"text":"this is the booking line. How may I help you?","ending":"natural","start_uncertainty_ms":1.0,"end_uncertainty_ms":1.0},{"start_ms":7033.0,"end_ms":17626.0,"text":"All right, I will now run along our long diary and arrange a lovely room on the river for you and all your family. Very well, I will arrange a new one and mail you a reminder early in the morning","ending":"natural","start_uncertainty_ms":1.0,"end_uncertainty_ms":1.0},{"start_ms":17890.0,"end_ms":19222.0,"text":"when all our rooms are ready.","ending":"natural","start_uncertainty_ms":1.0,"end_uncertainty_ms":1.0}],"agent_keys":[],"transferred_to":null,"line_events":[{"at_ms":0.0,"kind":"call_id","text":"b6c965317869bb84c33f6f02bc9990d5"},{"at_ms":19.8,"kind":"connection","text":"PCMU over plain RTP, to 127.0.0.1:48392"}],"sip_ladder":[{"at_ms":9.1,"sent":true,"peer":"127.0.0.1:32925","message":"INVITE sip:agent@127.0.0.1:32925"},{"at_ms":12.7,"sent":false,"peer":"127.0.0.1:32925","message":"180 Ringing (INVITE)"},{"at_ms":16.0,"sent":false,"peer":"127.0.0.1:32925","message":"200 OK (INVITE)"},{"at_ms":16.0,"sent":true,"peer":"127.0.0.1:32925","message":"ACK sip:agent@127.0.0.1:32925"},{"at_ms":20022.7,"sent":true,"peer":"127.0.0.1:32925","message":"BYE sip:agent@127.0.0.1:32925"},{"at_ms":20024.1,"sent":false,"peer":"127.0.0.1:32925","message":"200 OK (BYE)"}],"samples":[{"metric":"no_audio","value":0.0,"at_ms":0.0,"step":null,"uncertainty_ms":null},{"metric":"packet_loss_percent","value":0.0,"at_ms":0.0,"step":null,"uncertainty_ms":null},{"metric":"jitter_ms","value":0.19,"at_ms":0.0,"step":null,"uncertainty_ms":null},{"metric":"reordering_percent","value":0.0,"at_ms":0.0,"step":null,"uncertainty_ms":null},{"metric":"greeting_latency_ms","value":505.1,"at_ms":17.9,"step":null,"uncertainty_ms":6.0},{"metric":"false_stop","value":0.0,"at_ms":523.0,"step":null,"uncertainty_ms":null},{"metric":"greeting_cut_off","value":0.0,"at_ms":523.0,"step":null,"uncertainty_ms":null},{"metric":"speech_rate_wpm","value":215.0,"at_ms":523.0,"step":null,"uncertainty_ms":null},{"metric":"loudness_db","value":-21.9,"at_ms":523.0,"step":null,"uncertainty_ms":null},{"metric":"clipping_percent","value":0.0,"at_ms":523.0,"step":null,"uncertainty_ms":null},{"metric":"pitch_range_semitones","value":10.9,"at_ms":523.0,"step":null,"uncertainty_ms":null},{"metric":"inner_gap_ms","value":280.0,"at_ms":960.0,"step":null,"uncertainty_ms":null},{"metric":"overlap_by_caller_ms","value":0.0,"at_ms":4396.0,"step":0,"uncertainty_ms":null},{"metric":"overlap_by_agent_ms","value":0.0,"at_ms":4396.0,"step":0,"uncertainty_ms":null},{"metric":"agent_backchannels_per_min","value":0.0,"at_ms":4396.0,"step":null,"uncertainty_ms":null},{"metric":"response_latency_ms","value":801.0,"at_ms":6232.0,"step":0,"uncertainty_ms":1.0},{"metric":"meaningful_latency_ms","value":801.0,"at_ms":6232.0,"step":0,"uncertainty_ms":1.0},{"metric":"dead_air_ms","value":801.0,"at_ms":6232.0,"step":null,"uncertainty_ms":null},{"metric":"answered","value":1.0,"at_ms":6232.0,"step":0,"uncertainty_ms":null},{"metric":"false_stop","value":0.0,"at_ms":7033.0,"step":null,"uncertainty_ms":null},{"metric":"filler_reply","value":0.0,"at_ms":7033.0,"step":0,"uncertainty_ms":null},{"metric":"repeated_reply","value":0.0,"at_ms":7033.0,"step":0,"uncertainty_ms":null},{"metric":"early_claim_contradicted","value":0.0,"at_ms":7033.0,"step":0,"uncertainty_ms":null},{"metric":"speech_rate_wpm","value":231.0,"at_ms":7033.0,"step":null,"uncertainty_ms":null},{"metric":"stop_latency_ms","value":null,"at_ms":7633.0,"step":1,"uncertainty_ms":null},{"metric":"overlap_by_caller_ms","value":1975.0,"at_ms":7633.0,"step":1,"uncertainty_ms":null},{"metric":"overlap_by_agent_ms","value":0.0,"at_ms":7633.0,"step":1,"uncertainty_ms":null},{"metric":"barge_in_success","value":0.0,"at_ms":7633.0,"step":1,"uncertainty_ms":null},{"metric":"inner_gap_ms","value":264.0,"at_ms":17626.0,"step":null,"uncertainty_ms":null}],"findings":[{"blame":"agent","at_ms":7633.0,"message":"Was still talking 2.0 s after the caller cut in with \"Oh no I really meant Monday morning.\"","step":1,"metric":"barge_in_success","is_fault":true}],"trials":[],"revisions":[],"judged":[],"health":{"send_lateness_p99_ms":0.3,"line_uncertainty_ms":0.0,"caller_packets_lost":null,"round_trip_ms":null},"verified":null,"blanked_ms":[],"attempt":1,"saved_scenario":null,"control":null,"deliveries":{},"backend_scores":{},"rulings":[]}');
INSERT INTO public.ringtest_dial_turns VALUES ('turn to local', 1798567105.4083488);
INSERT INTO public.ringtest_dial_turns VALUES ('dial to local', 1798567105.4201329);
INSERT INTO public.ringtest_failures VALUES (1, '20261229-175822-52e6f695', 'local', '["short", "barge_in_success"]', 1798567130.632268, '{"severity":"fail","message":"Was still talking 2.0 s after the caller cut in with \"Oh no I really meant Monday morning.\"","call_id":"20261229-175822-52e6f695-1","at_ms":7633.0}');
INSERT INTO public.ringtest_posts VALUES (1, 'delivery', 'scores', '20261229-175822-52e6f695', '20261229-175822-52e6f695-1', 'delivered', NULL, 1798567130.60024, 1798567130.60024, NULL, '{"status":"delivered","attempts":1,"error":null,"remote_id":null,"scores":{"politeness":4.0},"awaits_scores":false}', NULL);
INSERT INTO public.ringtest_rulings VALUES (1, '20261229-175822-52e6f695', '20261229-175822-52e6f695-1', 0, '{"decision":"confirmed","note":"It talked on.","by":"","finding":0,"ruled_at":"2026-12-29T17:58:50.671024Z"}');
INSERT INTO public.ringtest_runs VALUES (1, '20261229-175822-52e6f695', 'finished', 'fail', 'local', NULL, '
["commit", "abc"]
', 1798567102.018171, 1798567130.632268, 1, 1, 1798567105.31663, 1798567130.53023, 1798567130.535283, false, true, false, NULL, '[]', NULL, 'e4b2509a8830672a6cea31220ef4c5710e2ee4b5e805a5df50b9211a24247d93', '{"format":1,"id":"20261229-175822-52e6f695","status":"finished","verdict":"fail","seed":560061,"target":"local","labels":{"commit":"abc"},"schedule":null,"target_params":{},"is_target_shortened":false,"server":null,"named_by":{"short":["short"]},"created_at":"2026-12-29T17:58:22.018171Z","ended_at":"2026-12-29T17:58:50.632268Z","planned_calls":1,"error":null,"warnings":[],"agent_channel":null,"baseline":null,"load":null,"metrics":{"greeting_latency_ms":{"unit":"ms","count":1,"missing":0,"min":505.1,"p50":505.1,"p90":505.1,"p95":505.1,"max":505.1,"avg":505.1},"response_latency_ms":{"unit":"ms","count":1,"missing":0,"min":801.0,"p50":801.0,"p90":801.0,"p95":801.0,"max":801.0,"avg":801.0},"meaningful_latency_ms":{"unit":"ms","count":1,"missing":0,"min":801.0,"p50":801.0,"p90":801.0,"p95":801.0,"max":801.0,"avg":801.0},"stop_latency_ms":{"unit":"ms","count":1,"missing":1,"min":null,"p50":null,"p90":null,"p95":null,"max":null,"avg":null},"overlap_by_caller_ms":{"unit":"ms","count":2,"missing":0,"min":0.0,"p50":0.0,"p90":1975.0,"p95":1975.0,"max":1975.0,"avg":987.5},"overlap_by_agent_ms":{"unit":"ms","count":2,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"dead_air_ms":{"unit":"ms","count":1,"missing":0,"min":801.0,"p50":801.0,"p90":801.0,"p95":801.0,"max":801.0,"avg":801.0},"inner_gap_ms":{"unit":"ms","count":2,"missing":0,"min":264.0,"p50":264.0,"p90":280.0,"p95":280.0,"max":280.0,"avg":272.0},"answered":{"count":1,"rate":1.0,"interval":[0.2065,1.0]},"barge_in_success":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"false_stop":{"count":2,"rate":0.0,"interval":[0.0,0.6576]},"filler_reply":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"repeated_reply":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"early_claim_contradicted":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"no_audio":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"greeting_cut_off":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"agent_backchannels_per_min":{"unit":"per minute","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"speech_rate_wpm":{"unit":"per minute","count":2,"missing":0,"min":215.0,"p50":215.0,"p90":231.0,"p95":231.0,"max":231.0,"avg":223.0},"loudness_db":{"unit":"dBFS","count":1,"missing":0,"min":-21.9,"p50":-21.9,"p90":-21.9,"p95":-21.9,"max":-21.9,"avg":-21.9},"clipping_percent":{"unit":"%","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"pitch_range_semitones":{"unit":"semitones","count":1,"missing":0,"min":10.9,"p50":10.9,"p90":10.9,"p95":10.9,"max":10.9,"avg":10.9},"packet_loss_percent":{"unit":"%","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"jitter_ms":{"unit":"ms","count":1,"missing":0,"min":0.19,"p50":0.19,"p90":0.19,"p95":0.19,"max":0.19,"avg":0.19},"reordering_percent":{"unit":"%","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"backend.politeness":{"unit":"score","count":1,"missing":0,"min":4.0,"p50":4.0,"p90":4.0,"p95":4.0,"max":4.0,"avg":4.0}},"thresholds":[{"scenario":"short","metric":"response_latency_ms","rule":"max<3000","value":801.0,"verdict":"pass","count":1,"reason":null}],"scenarios":[{"name":"short","verdict":"fail","reason":null,"metrics":{"greeting_latency_ms":{"unit":"ms","count":1,"missing":0,"min":505.1,"p50":505.1,"p90":505.1,"p95":505.1,"max":505.1,"avg":505.1},"response_latency_ms":{"unit":"ms","count":1,"missing":0,"min":801.0,"p50":801.0,"p90":801.0,"p95":801.0,"max":801.0,"avg":801.0},"meaningful_latency_ms":{"unit":"ms","count":1,"missing":0,"min":801.0,"p50":801.0,"p90":801.0,"p95":801.0,"max":801.0,"avg":801.0},"stop_latency_ms":{"unit":"ms","count":1,"missing":1,"min":null,"p50":null,"p90":null,"p95":null,"max":null,"avg":null},"overlap_by_caller_ms":{"unit":"ms","count":2,"missing":0,"min":0.0,"p50":0.0,"p90":1975.0,"p95":1975.0,"max":1975.0,"avg":987.5},"overlap_by_agent_ms":{"unit":"ms","count":2,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"dead_air_ms":{"unit":"ms","count":1,"missing":0,"min":801.0,"p50":801.0,"p90":801.0,"p95":801.0,"max":801.0,"avg":801.0},"inner_gap_ms":{"unit":"ms","count":2,"missing":0,"min":264.0,"p50":264.0,"p90":280.0,"p95":280.0,"max":280.0,"avg":272.0},"answered":{"count":1,"rate":1.0,"interval":[0.2065,1.0]},"barge_in_success":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"false_stop":{"count":2,"rate":0.0,"interval":[0.0,0.6576]},"filler_reply":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"repeated_reply":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"early_claim_contradicted":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"no_audio":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"greeting_cut_off":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"agent_backchannels_per_min":{"unit":"per minute","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"speech_rate_wpm":{"unit":"per minute","count":2,"missing":0,"min":215.0,"p50":215.0,"p90":231.0,"p95":231.0,"max":231.0,"avg":223.0},"loudness_db":{"unit":"dBFS","count":1,"missing":0,"min":-21.9,"p50":-21.9,"p90":-21.9,"p95":-21.9,"max":-21.9,"avg":-21.9},"clipping_percent":{"unit":"%","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"pitch_range_semitones":{"unit":"semitones","count":1,"missing":0,"min":10.9,"p50":10.9,"p90":10.9,"p95":10.9,"max":10.9,"avg":10.9},"packet_loss_percent":{"unit":"%","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"jitter_ms":{"unit":"ms","count":1,"missing":0,"min":0.19,"p50":0.19,"p90":0.19,"p95":0.19,"max":0.19,"avg":0.19},"reordering_percent":{"unit":"%","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"backend.politeness":{"unit":"score","count":1,"missing":0,"min":4.0,"p50":4.0,"p90":4.0,"p95":4.0,"max":4.0,"avg":4.0}},"breakdown":{},"terms":{"planned_calls":1,"max_unmeasured":0.1,"thresholds":{"response_latency_ms":["max<3000"]},"reasons":{},"matrix":{},"cues":{},"stimulus":{"steps":"61dc5760cd03","persona":"44136fa355b3","noise":"74234e98afe7","network or echo":"44136fa355b3","greeting or turn_gap":"9a94e8dd1803"},"tags":{},"protocols":[]}}],"suites":[]}', '{"id":"20261229-175822-52e6f695","created_at":"2026-12-29T17:58:22.018171Z","target":"local","scenarios":[{"name":"short","about":"","tags":{},"persona":{"name":"default","voice":"en_US-john-medium","language":null,"pace":1.0,"pitch_semitones":0.0,"gain_db":0.0,"hesitations":"0.000000%","style":"neutral","reaction":"0.000ms","noise":{"bed":"none","snr_db":15.0},"about":""},"noise":null,"greeting":"optional","turn_gap":"800.000ms","time_limit":"600000.000ms","max_unmeasured":"10.000000%","score_timeout":null,"retries":0,"network":{"loss":"0.000000%","jitter":"0.000ms","delay":"0.000ms"},"echo":null,"setup":null,"verify":null,"vars":{},"history":[],"steps":[{"audio":null,"gain_db":0.0,"timeout":"10000.000ms","turn_gap":null,"at":null,"trial":[],"reply":true,"revises":null,"say":"I would like a room on Friday.","meanwhile":null,"whole":false},{"audio":null,"gain_db":0.0,"timeout":"10000.000ms","turn_gap":null,"at":null,"trial":[],"reply":true,"revises":null,"retry":null,"from":"onset","after":"600.000ms","optional":true,"within":"2000.000ms","agent":"yields","interrupt":"Oh no I really meant Monday morning."}],"thresholds":{"response_latency_ms":["max<3000"]},"reasons":{}}],"params":[{}],"terms":{"short":{"planned_calls":1,"max_unmeasured":0.1,"thresholds":{"response_latency_ms":["max<3000"]},"reasons":{},"matrix":{},"cues":{},"stimulus":{"steps":"61dc5760cd03","persona":"44136fa355b3","noise":"74234e98afe7","network or echo":"44136fa355b3","greeting or turn_gap":"9a94e8dd1803"},"tags":{},"protocols":[]}},"options":{"repeat":1,"concurrency":1,"rate":null,"seed":null,"thresholds":{},"labels":{"commit":"abc"},"transcribe":false,"vars":{}},"seed":560061,"target_params":{},"is_target_shortened":false,"schedule":null,"named_by":{"short":["short"]},"load":null,"keeps_all_audio":true}');
INSERT INTO public.ringtest_runs VALUES (2, '20261229-175856-c3730cc0', 'queued', NULL, 'local', NULL, '
["left", "queued"]
', 1798567136.324354, NULL, 1, 0, NULL, NULL, NULL, false, false, false, NULL, NULL, NULL, '65fce56721dc2896eb22ff3e80c39107d95548454c50e39ab260705a880b1d7a', '{"format":1,"id":"20261229-175856-c3730cc0","status":"queued","verdict":null,"seed":432402,"target":"local","labels":{"left":"queued"},"schedule":null,"target_params":{},"is_target_shortened":false,"server":null,"named_by":{},"created_at":"2026-12-29T17:58:56.324354Z","ended_at":null,"planned_calls":1,"error":null,"warnings":[],"agent_channel":null,"baseline":null,"load":null,"metrics":{},"thresholds":[],"scenarios":[],"suites":[],"calls":[]}', '{"id":"20261229-175856-c3730cc0","created_at":"2026-12-29T17:58:56.324354Z","target":"local","scenarios":[{"name":"scenario-1","about":"","tags":{},"persona":{"name":"default","voice":"en_US-john-medium","language":null,"pace":1.0,"pitch_semitones":0.0,"gain_db":0.0,"hesitations":"0.000000%","style":"neutral","reaction":"0.000ms","noise":{"bed":"none","snr_db":15.0},"about":""},"noise":null,"greeting":"optional","turn_gap":"600.000ms","time_limit":"600000.000ms","max_unmeasured":"10.000000%","score_timeout":null,"retries":0,"network":{"loss":"0.000000%","jitter":"0.000ms","delay":"0.000ms"},"echo":null,"setup":null,"verify":null,"vars":{},"history":[],"steps":[{"audio":null,"gain_db":0.0,"timeout":"10000.000ms","turn_gap":null,"at":null,"trial":[],"reply":true,"revises":null,"say":"Good morning.","meanwhile":null,"whole":false}],"thresholds":{},"reasons":{}}],"params":[{}],"terms":{"scenario-1":{"planned_calls":1,"max_unmeasured":0.1,"thresholds":{},"reasons":{},"matrix":{},"cues":{},"stimulus":{"steps":"ec5ffdddc654","persona":"44136fa355b3","noise":"74234e98afe7","network or echo":"44136fa355b3","greeting or turn_gap":"7274b4572062"},"tags":{},"protocols":[]}},"options":{"repeat":1,"concurrency":1,"rate":null,"seed":null,"thresholds":{},"labels":{"left":"queued"},"transcribe":false,"vars":{}},"seed":432402,"target_params":{},"is_target_shortened":false,"schedule":null,"named_by":{},"load":null,"keeps_all_audio":true}');
INSERT INTO public.ringtest_schedules VALUES ('nightly', NULL, 1798567100.6414826, 0, NULL, 1798567100.6414826, '{"last_run":null,"failing_since":null,"runs_not_passed":0,"alerted_at":null,"rules":{"to":[],"confirm":0,"repeat_after":null},"remote_ids":{}}');
INSERT INTO public.ringtest_schedules VALUES ('hourly', '{"cron": "@hourly", "paused": true, "target": "local", "scenarios": ["short"], "alert": ["pager"]}', 1798567130.683705, 0, NULL, 1798567130.683705, '{"last_run":null,"failing_since":null,"runs_not_passed":0,"alerted_at":null,"rules":{"to":[],"confirm":0,"repeat_after":null},"remote_ids":{}}');
INSERT INTO public.ringtest_settings VALUES ('storage', '0d9e35c98c1d2489');
INSERT INTO public.ringtest_settings VALUES ('link key', '4bb1bff3f5ac587631b06f15f79b7ce8debae4c9bfde1306ab8b9dbf9310a844');
INSERT INTO public.ringtest_version VALUES ('1');
SELECT pg_catalog.setval('public.ringtest_failures_id_seq', 1, true);
SELECT pg_catalog.setval('public.ringtest_posts_id_seq', 1, true);
SELECT pg_catalog.setval('public.ringtest_rulings_id_seq', 1, true);
SELECT pg_catalog.setval('public.ringtest_runs_number_seq', 2, true);
ALTER TABLE ONLY dbos.application_versions
    ADD CONSTRAINT application_versions_pkey PRIMARY KEY (version_id);
ALTER TABLE ONLY dbos.application_versions
    ADD CONSTRAINT application_versions_version_name_key UNIQUE (version_name);
ALTER TABLE ONLY dbos.dbos_migrations
    ADD CONSTRAINT dbos_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY dbos.durable_object_state
    ADD CONSTRAINT durable_object_state_pkey PRIMARY KEY (application_name, object_name, object_id, key);
ALTER TABLE ONLY dbos.event_dispatch_kv
    ADD CONSTRAINT event_dispatch_kv_pkey PRIMARY KEY (service_name, workflow_fn_name, key);
ALTER TABLE ONLY dbos.external_objects
    ADD CONSTRAINT external_objects_pkey PRIMARY KEY (store_id, object_key);
ALTER TABLE ONLY dbos.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (message_uuid);
ALTER TABLE ONLY dbos.operation_outputs
    ADD CONSTRAINT operation_outputs_pkey PRIMARY KEY (workflow_uuid, function_id);
ALTER TABLE ONLY dbos.queues
    ADD CONSTRAINT queues_name_key UNIQUE (name);
ALTER TABLE ONLY dbos.queues
    ADD CONSTRAINT queues_pkey PRIMARY KEY (queue_id);
ALTER TABLE ONLY dbos.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (workflow_uuid, key, "offset");
ALTER TABLE ONLY dbos.workflow_events_history
    ADD CONSTRAINT workflow_events_history_pkey PRIMARY KEY (workflow_uuid, function_id, key);
ALTER TABLE ONLY dbos.workflow_events
    ADD CONSTRAINT workflow_events_pkey PRIMARY KEY (workflow_uuid, key);
ALTER TABLE ONLY dbos.workflow_input
    ADD CONSTRAINT workflow_input_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY dbos.workflow_output
    ADD CONSTRAINT workflow_output_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY dbos.workflow_schedules
    ADD CONSTRAINT workflow_schedules_pkey PRIMARY KEY (schedule_id);
ALTER TABLE ONLY dbos.workflow_schedules
    ADD CONSTRAINT workflow_schedules_schedule_name_key UNIQUE (schedule_name);
ALTER TABLE ONLY dbos.workflow_status
    ADD CONSTRAINT workflow_status_pkey PRIMARY KEY (workflow_uuid);
ALTER TABLE ONLY public.ringtest_calls
    ADD CONSTRAINT pk_ringtest_calls PRIMARY KEY (run_id, "position");
ALTER TABLE ONLY public.ringtest_clips
    ADD CONSTRAINT pk_ringtest_clips PRIMARY KEY (digest);
ALTER TABLE ONLY public.ringtest_dial_turns
    ADD CONSTRAINT pk_ringtest_dial_turns PRIMARY KEY (name);
ALTER TABLE ONLY public.ringtest_failures
    ADD CONSTRAINT pk_ringtest_failures PRIMARY KEY (id);
ALTER TABLE ONLY public.ringtest_posts
    ADD CONSTRAINT pk_ringtest_posts PRIMARY KEY (id);
ALTER TABLE ONLY public.ringtest_rulings
    ADD CONSTRAINT pk_ringtest_rulings PRIMARY KEY (id);
ALTER TABLE ONLY public.ringtest_runs
    ADD CONSTRAINT pk_ringtest_runs PRIMARY KEY (number);
ALTER TABLE ONLY public.ringtest_schedules
    ADD CONSTRAINT pk_ringtest_schedules PRIMARY KEY (name);
ALTER TABLE ONLY public.ringtest_settings
    ADD CONSTRAINT pk_ringtest_settings PRIMARY KEY (name);
ALTER TABLE ONLY public.ringtest_workers
    ADD CONSTRAINT pk_ringtest_workers PRIMARY KEY (id);
ALTER TABLE ONLY public.ringtest_version
    ADD CONSTRAINT ringtest_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.ringtest_calls
    ADD CONSTRAINT uq_ringtest_calls_id UNIQUE (id);
ALTER TABLE ONLY public.ringtest_rulings
    ADD CONSTRAINT uq_ringtest_rulings_call_id_finding UNIQUE (call_id, finding);
ALTER TABLE ONLY public.ringtest_runs
    ADD CONSTRAINT uq_ringtest_runs_id UNIQUE (id);
ALTER TABLE ONLY public.ringtest_runs
    ADD CONSTRAINT uq_ringtest_runs_idempotency_key UNIQUE (idempotency_key);
CREATE INDEX idx_application_versions_owner_timestamp ON dbos.application_versions USING btree (application_name, version_timestamp DESC);
CREATE INDEX idx_application_versions_timestamp ON dbos.application_versions USING btree (version_timestamp DESC);
CREATE INDEX idx_external_objects_store_created_at ON dbos.external_objects USING btree (store_id, created_at);
CREATE INDEX idx_operation_outputs_completed_at_function_name_v2 ON dbos.operation_outputs USING btree (completed_at_epoch_ms, function_name) INCLUDE (application_name);
CREATE INDEX idx_operation_outputs_retention ON dbos.operation_outputs USING btree (retention_timestamp);
CREATE INDEX idx_workflow_input_retention ON dbos.workflow_input USING btree (retention_timestamp);
CREATE INDEX idx_workflow_output_retention ON dbos.workflow_output USING btree (retention_timestamp);
CREATE INDEX idx_workflow_status_archive_pending ON dbos.workflow_status USING btree (application_name, completed_at, workflow_uuid) WHERE (archive_pending IS TRUE);
CREATE INDEX idx_workflow_status_attributes ON dbos.workflow_status USING gin (attributes) WHERE (attributes IS NOT NULL);
CREATE INDEX idx_workflow_status_completed_at ON dbos.workflow_status USING btree (completed_at) WHERE (completed_at IS NOT NULL);
CREATE INDEX idx_workflow_status_deadline_v2 ON dbos.workflow_status USING btree (workflow_deadline_epoch_ms) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text, 'DELAYED'::text, 'SUSPENDED'::text])) AND (workflow_deadline_epoch_ms IS NOT NULL));
CREATE INDEX idx_workflow_status_delayed ON dbos.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'DELAYED'::text);
CREATE INDEX idx_workflow_status_failed ON dbos.workflow_status USING btree (status, created_at) WHERE (status = ANY (ARRAY['ERROR'::text, 'CANCELLED'::text, 'MAX_RECOVERY_ATTEMPTS_EXCEEDED'::text]));
CREATE INDEX idx_workflow_status_forked_from ON dbos.workflow_status USING btree (forked_from) WHERE (forked_from IS NOT NULL);
CREATE INDEX idx_workflow_status_in_flight_v2 ON dbos.workflow_status USING btree (queue_name, status, priority, created_at) INCLUDE (application_name) WHERE (status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text]));
CREATE INDEX idx_workflow_status_object ON dbos.workflow_status USING btree (object_name, created_at) INCLUDE (application_name) WHERE (object_name IS NOT NULL);
CREATE INDEX idx_workflow_status_object_id ON dbos.workflow_status USING btree (object_id, created_at) INCLUDE (application_name) WHERE (object_id IS NOT NULL);
CREATE INDEX idx_workflow_status_parent_workflow_id ON dbos.workflow_status USING btree (parent_workflow_id) WHERE (parent_workflow_id IS NOT NULL);
CREATE INDEX idx_workflow_status_partition_dequeue_v3 ON dbos.workflow_status USING btree (queue_name, status, queue_partition_key, priority, created_at, workflow_uuid) INCLUDE (application_name) WHERE ((status = ANY (ARRAY['ENQUEUED'::text, 'PENDING'::text])) AND (queue_partition_key IS NOT NULL));
CREATE INDEX idx_workflow_status_pending ON dbos.workflow_status USING btree (created_at) WHERE (status = 'PENDING'::text);
CREATE INDEX idx_workflow_status_rate_limited ON dbos.workflow_status USING btree (queue_name, started_at_epoch_ms) WHERE (rate_limited = true);
CREATE INDEX idx_workflow_status_schedule_name ON dbos.workflow_status USING btree (schedule_name) WHERE (schedule_name IS NOT NULL);
CREATE INDEX idx_workflow_status_started_at ON dbos.workflow_status USING btree (started_at_epoch_ms) WHERE (started_at_epoch_ms IS NOT NULL);
CREATE INDEX idx_workflow_status_suspended ON dbos.workflow_status USING btree (delay_until_epoch_ms) WHERE (status = 'SUSPENDED'::text);
CREATE INDEX idx_workflow_topic ON dbos.notifications USING btree (destination_uuid, topic);
CREATE UNIQUE INDEX uq_application_versions_owner_version ON dbos.application_versions USING btree (application_name, version_name) WHERE (application_name IS NOT NULL);
CREATE UNIQUE INDEX uq_application_versions_unclaimed_version ON dbos.application_versions USING btree (version_name) WHERE (application_name IS NULL);
CREATE UNIQUE INDEX uq_workflow_status_dedup_id ON dbos.workflow_status USING btree (queue_name, deduplication_id) WHERE (deduplication_id IS NOT NULL);
CREATE INDEX workflow_status_created_at_index ON dbos.workflow_status USING btree (created_at);
CREATE UNIQUE INDEX ix_ringtest_calls_sequence ON public.ringtest_calls USING btree (run_id, sequence);
CREATE INDEX ix_ringtest_failures_run_id ON public.ringtest_failures USING btree (run_id);
CREATE INDEX ix_ringtest_posts_due_at ON public.ringtest_posts USING btree (due_at);
CREATE INDEX ix_ringtest_posts_run_id ON public.ringtest_posts USING btree (run_id);
CREATE INDEX ix_ringtest_posts_status ON public.ringtest_posts USING btree (status);
CREATE INDEX ix_ringtest_posts_subject ON public.ringtest_posts USING btree (subject);
CREATE INDEX ix_ringtest_rulings_run_id ON public.ringtest_rulings USING btree (run_id);
CREATE INDEX ix_ringtest_runs_ended_at ON public.ringtest_runs USING btree (ended_at);
CREATE INDEX ix_ringtest_runs_schedule ON public.ringtest_runs USING btree (schedule);
CREATE INDEX ix_ringtest_runs_status ON public.ringtest_runs USING btree (status);
ALTER TABLE ONLY dbos.notifications
    ADD CONSTRAINT notifications_destination_uuid_fkey FOREIGN KEY (destination_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.streams
    ADD CONSTRAINT streams_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.workflow_events_history
    ADD CONSTRAINT workflow_events_history_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY dbos.workflow_events
    ADD CONSTRAINT workflow_events_workflow_uuid_fkey FOREIGN KEY (workflow_uuid) REFERENCES dbos.workflow_status(workflow_uuid) ON UPDATE CASCADE ON DELETE CASCADE;
ALTER TABLE ONLY public.ringtest_calls
    ADD CONSTRAINT fk_ringtest_calls_run_id FOREIGN KEY (run_id) REFERENCES public.ringtest_runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.ringtest_failures
    ADD CONSTRAINT fk_ringtest_failures_run_id FOREIGN KEY (run_id) REFERENCES public.ringtest_runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.ringtest_posts
    ADD CONSTRAINT fk_ringtest_posts_run_id FOREIGN KEY (run_id) REFERENCES public.ringtest_runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.ringtest_rulings
    ADD CONSTRAINT fk_ringtest_rulings_run_id FOREIGN KEY (run_id) REFERENCES public.ringtest_runs(id) ON DELETE CASCADE;
