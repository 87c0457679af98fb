BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('57af9467-07a6-4f47-956d-bdf345220fa3','1',1798513106000,1798513106000,'ringtest');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
INSERT INTO "operation_outputs" VALUES('run-20261229-025826-571a9f45',1,'prepare','{"queue":"calls-25bf8e1a2393f110","lanes":1,"size":1}',NULL,NULL,1798513107684,1798513114703,'portable_json','ringtest',1798513114000);
INSERT INTO "operation_outputs" VALUES('run-20261229-025826-571a9f45',2,'call',NULL,NULL,'call-20261229-025826-571a9f45-0-0',1798513114716,1798513114725,NULL,'ringtest',1798513114000);
INSERT INTO "operation_outputs" VALUES('call-20261229-025826-571a9f45-0-0',1,'place','"ended"',NULL,NULL,1798513114780,1798513158267,'portable_json','ringtest',1798513158000);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('01C3BADD3F31FA876CCA69437FAAE687','runs',NULL,8,NULL,NULL,1,0,5.0,1798513106000,1798513106524,'ringtest',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('D1711D5C58FCF0CC9E694799117C6068','calls-25bf8e1a2393f110',4,4,NULL,NULL,1,0,5.0,1798513106000,1798513106591,'ringtest',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('FF590D4BEAAD49F3355BB583FC6A7488','calls-3e341d2d9c67be01',50,50,NULL,NULL,1,0,5.0,1798513106000,1798513106602,'ringtest',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('61A343D95D3939519B95076799E90510','calls-5975cf1bba432391',50,50,NULL,NULL,1,0,5.0,1798513106000,1798513106609,'ringtest',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('3923B9897BD6B03ED7E0BA0E2A6A583E','calls-dca83e717b1f64eb',50,50,NULL,NULL,1,0,5.0,1798513106000,1798513106621,'ringtest',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('0CDF7539327F1192B49948D41F7D3FC3','calls-a53ebed84cc82c42',50,50,NULL,NULL,1,0,5.0,1798513106000,1798513106629,'ringtest',NULL,NULL,NULL,NULL);
CREATE TABLE ringtest_calls (
	run_id VARCHAR NOT NULL, 
	position INTEGER NOT NULL, 
	id VARCHAR NOT NULL, 
	attempt INTEGER NOT NULL, 
	state VARCHAR NOT NULL, 
	worker VARCHAR NOT NULL, 
	sequence INTEGER, 
	verdict VARCHAR, 
	result TEXT, 
	CONSTRAINT pk_ringtest_calls PRIMARY KEY (run_id, position), 
	CONSTRAINT fk_ringtest_calls_run_id FOREIGN KEY(run_id) REFERENCES ringtest_runs (id) ON DELETE CASCADE, 
	CONSTRAINT uq_ringtest_calls_id UNIQUE (id)
);
INSERT INTO "ringtest_calls" VALUES('20261229-025826-571a9f45',0,'20261229-025826-571a9f45-1',1,'ended','worker-e5684c97f8d4',1,'fail','{"id":"20261229-025826-571a9f45-1","scenario":"short","persona":"default","params":{},"seed":245735,"dialled_at":"2026-12-29T02:58:34.821916Z","answered_at":"2026-12-29T02:58:34.847109Z","ended_at":"2026-12-29T02:58:54.856525Z","recording":"calls/20261229-025826-571a9f45-1/recording.wav","verdict":"fail","end_reason":"caller_hung_up","counted":true,"duration_ms":20040.0,"events":[{"step":0,"kind":"say","text":"I would like a room on Friday.","due_ms":4396.0,"due_uncertainty_ms":null,"start_ms":4396.0,"end_ms":6232.0,"outcome":"answered","agent_stop_ms":null,"heard":null,"rule":null,"word_end_ms":null,"recognition_lag_ms":null},{"step":1,"kind":"interrupt","text":"Oh no I really meant Monday morning.","due_ms":7633.0,"due_uncertainty_ms":1.0,"start_ms":7633.0,"end_ms":9608.0,"outcome":"held","agent_stop_ms":null,"heard":null,"rule":null,"word_end_ms":null,"recognition_lag_ms":null}],"agent_speech":[{"start_ms":523.0,"end_ms":960.0,"text":"hello","ending":"natural","start_uncertainty_ms":7.0,"end_uncertainty_ms":6.0},{"start_ms":1240.0,"end_ms":3600.0,"text":"this is the booking line how may I help you","ending":"natural","start_uncertainty_ms":1.0,"end_uncertainty_ms":1.0},{"start_ms":7033.0,"end_ms":17626.0,"text":"all right I will now run along our long diary and arrange a lovely room on the river for you and all your family very well I will arrange a new one and mail you a reminder early in the morning","ending":"natural","start_uncertainty_ms":1.0,"end_uncertainty_ms":1.0},{"start_ms":17890.0,"end_ms":19222.0,"text":"when all our rooms are ready","ending":"natural","start_uncertainty_ms":1.0,"end_uncertainty_ms":1.0}],"agent_keys":[],"transferred_to":null,"line_events":[{"at_ms":0.0,"kind":"call_id","text":"6a9512af8bb106c4516b55cd4e48ca6c"},{"at_ms":19.6,"kind":"connection","text":"PCMU over plain RTP, to 127.0.0.1:53224"}],"sip_ladder":[{"at_ms":2.5,"sent":true,"peer":"127.0.0.1:43797","message":"INVITE sip:agent@127.0.0.1:43797"},{"at_ms":5.8,"sent":false,"peer":"127.0.0.1:43797","message":"180 Ringing (INVITE)"},{"at_ms":8.1,"sent":false,"peer":"127.0.0.1:43797","message":"200 OK (INVITE)"},{"at_ms":8.1,"sent":true,"peer":"127.0.0.1:43797","message":"ACK sip:agent@127.0.0.1:43797"},{"at_ms":20022.6,"sent":true,"peer":"127.0.0.1:43797","message":"BYE sip:agent@127.0.0.1:43797"},{"at_ms":20024.9,"sent":false,"peer":"127.0.0.1:43797","message":"200 OK (BYE)"}],"samples":[{"metric":"no_audio","value":0.0,"at_ms":0.0,"step":null,"uncertainty_ms":null},{"metric":"packet_loss_percent","value":0.0,"at_ms":0.0,"step":null,"uncertainty_ms":null},{"metric":"jitter_ms","value":0.15,"at_ms":0.0,"step":null,"uncertainty_ms":null},{"metric":"reordering_percent","value":0.0,"at_ms":0.0,"step":null,"uncertainty_ms":null},{"metric":"greeting_latency_ms","value":511.5,"at_ms":11.5,"step":null,"uncertainty_ms":7.0},{"metric":"false_stop","value":0.0,"at_ms":523.0,"step":null,"uncertainty_ms":null},{"metric":"greeting_cut_off","value":0.0,"at_ms":523.0,"step":null,"uncertainty_ms":null},{"metric":"speech_rate_wpm","value":214.0,"at_ms":523.0,"step":null,"uncertainty_ms":null},{"metric":"loudness_db","value":-21.9,"at_ms":523.0,"step":null,"uncertainty_ms":null},{"metric":"clipping_percent","value":0.0,"at_ms":523.0,"step":null,"uncertainty_ms":null},{"metric":"pitch_range_semitones","value":10.9,"at_ms":523.0,"step":null,"uncertainty_ms":null},{"metric":"inner_gap_ms","value":280.0,"at_ms":960.0,"step":null,"uncertainty_ms":null},{"metric":"overlap_by_caller_ms","value":0.0,"at_ms":4396.0,"step":0,"uncertainty_ms":null},{"metric":"overlap_by_agent_ms","value":0.0,"at_ms":4396.0,"step":0,"uncertainty_ms":null},{"metric":"agent_backchannels_per_min","value":0.0,"at_ms":4396.0,"step":null,"uncertainty_ms":null},{"metric":"response_latency_ms","value":801.0,"at_ms":6232.0,"step":0,"uncertainty_ms":1.0},{"metric":"meaningful_latency_ms","value":801.0,"at_ms":6232.0,"step":0,"uncertainty_ms":1.0},{"metric":"dead_air_ms","value":801.0,"at_ms":6232.0,"step":null,"uncertainty_ms":null},{"metric":"answered","value":1.0,"at_ms":6232.0,"step":0,"uncertainty_ms":null},{"metric":"false_stop","value":0.0,"at_ms":7033.0,"step":null,"uncertainty_ms":null},{"metric":"filler_reply","value":0.0,"at_ms":7033.0,"step":0,"uncertainty_ms":null},{"metric":"repeated_reply","value":0.0,"at_ms":7033.0,"step":0,"uncertainty_ms":null},{"metric":"early_claim_contradicted","value":0.0,"at_ms":7033.0,"step":0,"uncertainty_ms":null},{"metric":"speech_rate_wpm","value":231.0,"at_ms":7033.0,"step":null,"uncertainty_ms":null},{"metric":"stop_latency_ms","value":null,"at_ms":7633.0,"step":1,"uncertainty_ms":null},{"metric":"overlap_by_caller_ms","value":1975.0,"at_ms":7633.0,"step":1,"uncertainty_ms":null},{"metric":"overlap_by_agent_ms","value":0.0,"at_ms":7633.0,"step":1,"uncertainty_ms":null},{"metric":"barge_in_success","value":0.0,"at_ms":7633.0,"step":1,"uncertainty_ms":null},{"metric":"inner_gap_ms","value":264.0,"at_ms":17626.0,"step":null,"uncertainty_ms":null}],"findings":[{"blame":"agent","at_ms":7633.0,"message":"Was still talking 2.0 s after the caller cut in with \"Oh no I really meant Monday morning.\"","step":1,"metric":"barge_in_success","is_fault":true}],"trials":[],"revisions":[],"judged":[],"health":{"send_lateness_p99_ms":0.5,"line_uncertainty_ms":0.0,"caller_packets_lost":null,"round_trip_ms":null},"verified":null,"blanked_ms":[],"attempt":1,"saved_scenario":null,"control":null,"deliveries":{},"backend_scores":{},"rulings":[]}');
CREATE TABLE ringtest_clips (
	digest VARCHAR NOT NULL, 
	used_at DOUBLE NOT NULL, 
	CONSTRAINT pk_ringtest_clips PRIMARY KEY (digest)
);
CREATE TABLE ringtest_dial_turns (
	name VARCHAR NOT NULL, 
	next_at DOUBLE NOT NULL, 
	CONSTRAINT pk_ringtest_dial_turns PRIMARY KEY (name)
);
INSERT INTO "ringtest_dial_turns" VALUES('turn to local',1.79851311489201307297e+09);
INSERT INTO "ringtest_dial_turns" VALUES('dial to local',1.79851311491398048406e+09);
CREATE TABLE ringtest_failures (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	run_id VARCHAR NOT NULL, 
	target VARCHAR NOT NULL, 
	subject TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	sighting TEXT NOT NULL, 
	CONSTRAINT fk_ringtest_failures_run_id FOREIGN KEY(run_id) REFERENCES ringtest_runs (id) ON DELETE CASCADE
);
INSERT INTO "ringtest_failures" VALUES(1,'20261229-025826-571a9f45','local','["short", "barge_in_success"]',1.79851315845744490619e+09,'{"severity":"fail","message":"Was still talking 2.0 s after the caller cut in with \"Oh no I really meant Monday morning.\"","call_id":"20261229-025826-571a9f45-1","at_ms":7633.0}');
CREATE TABLE ringtest_posts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind VARCHAR NOT NULL, 
	receiver VARCHAR NOT NULL, 
	run_id VARCHAR NOT NULL, 
	subject VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	due_at DOUBLE, 
	not_before DOUBLE NOT NULL, 
	since DOUBLE NOT NULL, 
	worker VARCHAR, 
	delivery TEXT NOT NULL, 
	alert TEXT, 
	CONSTRAINT fk_ringtest_posts_run_id FOREIGN KEY(run_id) REFERENCES ringtest_runs (id) ON DELETE CASCADE
);
INSERT INTO "ringtest_posts" VALUES(1,'delivery','scores','20261229-025826-571a9f45','20261229-025826-571a9f45-1','delivered',NULL,1798513158.40099,1798513158.40099,NULL,'{"status":"delivered","attempts":1,"error":null,"remote_id":null,"scores":{"politeness":4.0},"awaits_scores":false}',NULL);
CREATE TABLE ringtest_rulings (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	run_id VARCHAR NOT NULL, 
	call_id VARCHAR NOT NULL, 
	finding INTEGER NOT NULL, 
	ruling TEXT NOT NULL, 
	CONSTRAINT uq_ringtest_rulings_call_id_finding UNIQUE (call_id, finding), 
	CONSTRAINT fk_ringtest_rulings_run_id FOREIGN KEY(run_id) REFERENCES ringtest_runs (id) ON DELETE CASCADE
);
INSERT INTO "ringtest_rulings" VALUES(1,'20261229-025826-571a9f45','20261229-025826-571a9f45-1',0,'{"decision":"confirmed","note":"It talked on.","by":"","finding":0,"ruled_at":"2026-12-29T02:59:18.518923Z"}');
CREATE TABLE ringtest_runs (
	number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id VARCHAR NOT NULL, 
	status VARCHAR NOT NULL, 
	verdict VARCHAR, 
	target VARCHAR NOT NULL, 
	schedule VARCHAR, 
	labels TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	ended_at DOUBLE, 
	planned_calls INTEGER NOT NULL, 
	ended_calls INTEGER NOT NULL, 
	first_dial_at DOUBLE, 
	first_answer_at DOUBLE, 
	last_call_at DOUBLE, 
	wants_scores BOOLEAN NOT NULL, 
	is_enqueued BOOLEAN NOT NULL, 
	is_cancelled BOOLEAN NOT NULL, 
	error TEXT, 
	warnings TEXT, 
	idempotency_key VARCHAR, 
	request_hash VARCHAR, 
	document TEXT NOT NULL, 
	"plan" TEXT NOT NULL, 
	CONSTRAINT uq_ringtest_runs_id UNIQUE (id), 
	CONSTRAINT uq_ringtest_runs_idempotency_key UNIQUE (idempotency_key)
);
INSERT INTO "ringtest_runs" VALUES(1,'20261229-025826-571a9f45','finished','fail','local',NULL,'
["commit", "abc"]
',1.79851310680514907833e+09,1.79851315845744490619e+09,1,1,1.79851311480601429946e+09,1.79851315823800563808e+09,1.79851315824299454694e+09,0,1,0,NULL,'[]',NULL,'e4b2509a8830672a6cea31220ef4c5710e2ee4b5e805a5df50b9211a24247d93','{"format":1,"id":"20261229-025826-571a9f45","status":"finished","verdict":"fail","seed":245735,"target":"local","labels":{"commit":"abc"},"schedule":null,"target_params":{},"is_target_shortened":false,"server":null,"named_by":{"short":["short"]},"created_at":"2026-12-29T02:58:26.805149Z","ended_at":"2026-12-29T02:59:18.457445Z","planned_calls":1,"error":null,"warnings":[],"agent_channel":null,"baseline":null,"load":null,"metrics":{"greeting_latency_ms":{"unit":"ms","count":1,"missing":0,"min":511.5,"p50":511.5,"p90":511.5,"p95":511.5,"max":511.5,"avg":511.5},"response_latency_ms":{"unit":"ms","count":1,"missing":0,"min":801.0,"p50":801.0,"p90":801.0,"p95":801.0,"max":801.0,"avg":801.0},"meaningful_latency_ms":{"unit":"ms","count":1,"missing":0,"min":801.0,"p50":801.0,"p90":801.0,"p95":801.0,"max":801.0,"avg":801.0},"stop_latency_ms":{"unit":"ms","count":1,"missing":1,"min":null,"p50":null,"p90":null,"p95":null,"max":null,"avg":null},"overlap_by_caller_ms":{"unit":"ms","count":2,"missing":0,"min":0.0,"p50":0.0,"p90":1975.0,"p95":1975.0,"max":1975.0,"avg":987.5},"overlap_by_agent_ms":{"unit":"ms","count":2,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"dead_air_ms":{"unit":"ms","count":1,"missing":0,"min":801.0,"p50":801.0,"p90":801.0,"p95":801.0,"max":801.0,"avg":801.0},"inner_gap_ms":{"unit":"ms","count":2,"missing":0,"min":264.0,"p50":264.0,"p90":280.0,"p95":280.0,"max":280.0,"avg":272.0},"answered":{"count":1,"rate":1.0,"interval":[0.2065,1.0]},"barge_in_success":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"false_stop":{"count":2,"rate":0.0,"interval":[0.0,0.6576]},"filler_reply":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"repeated_reply":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"early_claim_contradicted":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"no_audio":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"greeting_cut_off":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"agent_backchannels_per_min":{"unit":"per minute","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"speech_rate_wpm":{"unit":"per minute","count":2,"missing":0,"min":214.0,"p50":214.0,"p90":231.0,"p95":231.0,"max":231.0,"avg":222.5},"loudness_db":{"unit":"dBFS","count":1,"missing":0,"min":-21.9,"p50":-21.9,"p90":-21.9,"p95":-21.9,"max":-21.9,"avg":-21.9},"clipping_percent":{"unit":"%","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"pitch_range_semitones":{"unit":"semitones","count":1,"missing":0,"min":10.9,"p50":10.9,"p90":10.9,"p95":10.9,"max":10.9,"avg":10.9},"packet_loss_percent":{"unit":"%","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"jitter_ms":{"unit":"ms","count":1,"missing":0,"min":0.15,"p50":0.15,"p90":0.15,"p95":0.15,"max":0.15,"avg":0.15},"reordering_percent":{"unit":"%","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"backend.politeness":{"unit":"score","count":1,"missing":0,"min":4.0,"p50":4.0,"p90":4.0,"p95":4.0,"max":4.0,"avg":4.0}},"thresholds":[{"scenario":"short","metric":"response_latency_ms","rule":"max<3000","value":801.0,"verdict":"pass","count":1,"reason":null}],"scenarios":[{"name":"short","verdict":"fail","reason":null,"metrics":{"greeting_latency_ms":{"unit":"ms","count":1,"missing":0,"min":511.5,"p50":511.5,"p90":511.5,"p95":511.5,"max":511.5,"avg":511.5},"response_latency_ms":{"unit":"ms","count":1,"missing":0,"min":801.0,"p50":801.0,"p90":801.0,"p95":801.0,"max":801.0,"avg":801.0},"meaningful_latency_ms":{"unit":"ms","count":1,"missing":0,"min":801.0,"p50":801.0,"p90":801.0,"p95":801.0,"max":801.0,"avg":801.0},"stop_latency_ms":{"unit":"ms","count":1,"missing":1,"min":null,"p50":null,"p90":null,"p95":null,"max":null,"avg":null},"overlap_by_caller_ms":{"unit":"ms","count":2,"missing":0,"min":0.0,"p50":0.0,"p90":1975.0,"p95":1975.0,"max":1975.0,"avg":987.5},"overlap_by_agent_ms":{"unit":"ms","count":2,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"dead_air_ms":{"unit":"ms","count":1,"missing":0,"min":801.0,"p50":801.0,"p90":801.0,"p95":801.0,"max":801.0,"avg":801.0},"inner_gap_ms":{"unit":"ms","count":2,"missing":0,"min":264.0,"p50":264.0,"p90":280.0,"p95":280.0,"max":280.0,"avg":272.0},"answered":{"count":1,"rate":1.0,"interval":[0.2065,1.0]},"barge_in_success":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"false_stop":{"count":2,"rate":0.0,"interval":[0.0,0.6576]},"filler_reply":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"repeated_reply":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"early_claim_contradicted":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"no_audio":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"greeting_cut_off":{"count":1,"rate":0.0,"interval":[0.0,0.7935]},"agent_backchannels_per_min":{"unit":"per minute","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"speech_rate_wpm":{"unit":"per minute","count":2,"missing":0,"min":214.0,"p50":214.0,"p90":231.0,"p95":231.0,"max":231.0,"avg":222.5},"loudness_db":{"unit":"dBFS","count":1,"missing":0,"min":-21.9,"p50":-21.9,"p90":-21.9,"p95":-21.9,"max":-21.9,"avg":-21.9},"clipping_percent":{"unit":"%","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"pitch_range_semitones":{"unit":"semitones","count":1,"missing":0,"min":10.9,"p50":10.9,"p90":10.9,"p95":10.9,"max":10.9,"avg":10.9},"packet_loss_percent":{"unit":"%","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"jitter_ms":{"unit":"ms","count":1,"missing":0,"min":0.15,"p50":0.15,"p90":0.15,"p95":0.15,"max":0.15,"avg":0.15},"reordering_percent":{"unit":"%","count":1,"missing":0,"min":0.0,"p50":0.0,"p90":0.0,"p95":0.0,"max":0.0,"avg":0.0},"backend.politeness":{"unit":"score","count":1,"missing":0,"min":4.0,"p50":4.0,"p90":4.0,"p95":4.0,"max":4.0,"avg":4.0}},"breakdown":{},"terms":{"planned_calls":1,"max_unmeasured":0.1,"thresholds":{"response_latency_ms":["max<3000"]},"reasons":{},"matrix":{},"cues":{},"stimulus":{"steps":"61dc5760cd03","persona":"44136fa355b3","noise":"74234e98afe7","network or echo":"44136fa355b3","greeting or turn_gap":"9a94e8dd1803"},"tags":{},"protocols":[]}}],"suites":[]}','{"id":"20261229-025826-571a9f45","created_at":"2026-12-29T02:58:26.805149Z","target":"local","scenarios":[{"name":"short","about":"","tags":{},"persona":{"name":"default","voice":"en_US-john-medium","language":null,"pace":1.0,"pitch_semitones":0.0,"gain_db":0.0,"hesitations":"0.000000%","style":"neutral","reaction":"0.000ms","noise":{"bed":"none","snr_db":15.0},"about":""},"noise":null,"greeting":"optional","turn_gap":"800.000ms","time_limit":"600000.000ms","max_unmeasured":"10.000000%","score_timeout":null,"retries":0,"network":{"loss":"0.000000%","jitter":"0.000ms","delay":"0.000ms"},"echo":null,"setup":null,"verify":null,"vars":{},"history":[],"steps":[{"audio":null,"gain_db":0.0,"timeout":"10000.000ms","turn_gap":null,"at":null,"trial":[],"reply":true,"revises":null,"say":"I would like a room on Friday.","meanwhile":null,"whole":false},{"audio":null,"gain_db":0.0,"timeout":"10000.000ms","turn_gap":null,"at":null,"trial":[],"reply":true,"revises":null,"retry":null,"from":"onset","after":"600.000ms","optional":true,"within":"2000.000ms","agent":"yields","interrupt":"Oh no I really meant Monday morning."}],"thresholds":{"response_latency_ms":["max<3000"]},"reasons":{}}],"params":[{}],"terms":{"short":{"planned_calls":1,"max_unmeasured":0.1,"thresholds":{"response_latency_ms":["max<3000"]},"reasons":{},"matrix":{},"cues":{},"stimulus":{"steps":"61dc5760cd03","persona":"44136fa355b3","noise":"74234e98afe7","network or echo":"44136fa355b3","greeting or turn_gap":"9a94e8dd1803"},"tags":{},"protocols":[]}},"options":{"repeat":1,"concurrency":1,"rate":null,"seed":null,"thresholds":{},"labels":{"commit":"abc"},"transcribe":false,"vars":{}},"seed":245735,"target_params":{},"is_target_shortened":false,"schedule":null,"named_by":{"short":["short"]},"load":null,"keeps_all_audio":true}');
INSERT INTO "ringtest_runs" VALUES(2,'20261229-025924-66bfdaf3','queued',NULL,'local',NULL,'
["left", "queued"]
',1.7985131646462080479e+09,NULL,1,0,NULL,NULL,NULL,0,0,0,NULL,NULL,NULL,'65fce56721dc2896eb22ff3e80c39107d95548454c50e39ab260705a880b1d7a','{"format":1,"id":"20261229-025924-66bfdaf3","status":"queued","verdict":null,"seed":429134,"target":"local","labels":{"left":"queued"},"schedule":null,"target_params":{},"is_target_shortened":false,"server":null,"named_by":{},"created_at":"2026-12-29T02:59:24.646208Z","ended_at":null,"planned_calls":1,"error":null,"warnings":[],"agent_channel":null,"baseline":null,"load":null,"metrics":{},"thresholds":[],"scenarios":[],"suites":[],"calls":[]}','{"id":"20261229-025924-66bfdaf3","created_at":"2026-12-29T02:59:24.646208Z","target":"local","scenarios":[{"name":"scenario-1","about":"","tags":{},"persona":{"name":"default","voice":"en_US-john-medium","language":null,"pace":1.0,"pitch_semitones":0.0,"gain_db":0.0,"hesitations":"0.000000%","style":"neutral","reaction":"0.000ms","noise":{"bed":"none","snr_db":15.0},"about":""},"noise":null,"greeting":"optional","turn_gap":"600.000ms","time_limit":"600000.000ms","max_unmeasured":"10.000000%","score_timeout":null,"retries":0,"network":{"loss":"0.000000%","jitter":"0.000ms","delay":"0.000ms"},"echo":null,"setup":null,"verify":null,"vars":{},"history":[],"steps":[{"audio":null,"gain_db":0.0,"timeout":"10000.000ms","turn_gap":null,"at":null,"trial":[],"reply":true,"revises":null,"say":"Good morning.","meanwhile":null,"whole":false}],"thresholds":{},"reasons":{}}],"params":[{}],"terms":{"scenario-1":{"planned_calls":1,"max_unmeasured":0.1,"thresholds":{},"reasons":{},"matrix":{},"cues":{},"stimulus":{"steps":"ec5ffdddc654","persona":"44136fa355b3","noise":"74234e98afe7","network or echo":"44136fa355b3","greeting or turn_gap":"7274b4572062"},"tags":{},"protocols":[]}},"options":{"repeat":1,"concurrency":1,"rate":null,"seed":null,"thresholds":{},"labels":{"left":"queued"},"transcribe":false,"vars":{}},"seed":429134,"target_params":{},"is_target_shortened":false,"schedule":null,"named_by":{},"load":null,"keeps_all_audio":true}');
CREATE TABLE ringtest_schedules (
	name VARCHAR NOT NULL, 
	definition TEXT, 
	last_tick DOUBLE NOT NULL, 
	skipped_ticks INTEGER NOT NULL, 
	run_id VARCHAR, 
	waiting_since DOUBLE NOT NULL, 
	standing TEXT NOT NULL, 
	CONSTRAINT pk_ringtest_schedules PRIMARY KEY (name)
);
INSERT INTO "ringtest_schedules" VALUES('nightly',NULL,1.79851310582312321666e+09,0,NULL,1.79851310582312321666e+09,'{"last_run":null,"failing_since":null,"runs_not_passed":0,"alerted_at":null,"rules":{"to":[],"confirm":0,"repeat_after":null},"remote_ids":{}}');
INSERT INTO "ringtest_schedules" VALUES('hourly','{"cron": "@hourly", "paused": true, "target": "local", "scenarios": ["short"], "alert": ["pager"]}',1.79851315854867434499e+09,0,NULL,1.79851315854867434499e+09,'{"last_run":null,"failing_since":null,"runs_not_passed":0,"alerted_at":null,"rules":{"to":[],"confirm":0,"repeat_after":null},"remote_ids":{}}');
CREATE TABLE ringtest_settings (
	name VARCHAR NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT pk_ringtest_settings PRIMARY KEY (name)
);
INSERT INTO "ringtest_settings" VALUES('storage','13969871e2264950');
INSERT INTO "ringtest_settings" VALUES('link key','d01e0f6dd6b3ab4bed0b7ca17821df2ff90343a446a19b2f554f67a8242c0738');
CREATE TABLE ringtest_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT ringtest_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "ringtest_version" VALUES('1');
CREATE TABLE ringtest_workers (
	id VARCHAR NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	CONSTRAINT pk_ringtest_workers PRIMARY KEY (id)
);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('run-20261229-025826-571a9f45','{"namedArgs":{},"positionalArgs":["20261229-025826-571a9f45"]}',1798513106000);
INSERT INTO "workflow_input" VALUES('call-20261229-025826-571a9f45-0-0','{"namedArgs":{},"positionalArgs":["20261229-025826-571a9f45",0,{"queue":"calls-25bf8e1a2393f110","lanes":1,"size":1},0]}',1798513114000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('run-20261229-025826-571a9f45','null',NULL,1798513114000);
INSERT INTO "workflow_output" VALUES('call-20261229-025826-571a9f45-0-0','null',NULL,1798513158000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('run-20261229-025826-571a9f45','SUCCESS','run',NULL,NULL,NULL,NULL,NULL,NULL,'worker-e5684c97f8d4',1798513106000,1798513114000,'1','',NULL,NULL,1,'runs',NULL,NULL,NULL,1798513107000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798513114000,'null',NULL,NULL,0,'ringtest','6d7dbf3d-51a9-47b9-85c8-3908fc1552ac',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('call-20261229-025826-571a9f45-0-0','SUCCESS','call',NULL,NULL,NULL,NULL,NULL,NULL,'worker-e5684c97f8d4',1798513114000,1798513158000,'1','',NULL,NULL,1,'calls-25bf8e1a2393f110',NULL,NULL,NULL,1798513114000,NULL,0,NULL,NULL,NULL,'run-20261229-025826-571a9f45','portable_json',NULL,0,0,1798513158000,'null',NULL,NULL,0,'ringtest','402443d7-21c8-405b-ba04-b319c04c55db',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_ringtest_runs_ended_at ON ringtest_runs (ended_at);
CREATE INDEX ix_ringtest_runs_schedule ON ringtest_runs (schedule);
CREATE INDEX ix_ringtest_runs_status ON ringtest_runs (status);
CREATE UNIQUE INDEX ix_ringtest_calls_sequence ON ringtest_calls (run_id, sequence);
CREATE INDEX ix_ringtest_posts_run_id ON ringtest_posts (run_id);
CREATE INDEX ix_ringtest_posts_status ON ringtest_posts (status);
CREATE INDEX ix_ringtest_posts_subject ON ringtest_posts (subject);
CREATE INDEX ix_ringtest_posts_due_at ON ringtest_posts (due_at);
CREATE INDEX ix_ringtest_rulings_run_id ON ringtest_rulings (run_id);
CREATE INDEX ix_ringtest_failures_run_id ON ringtest_failures (run_id);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('ringtest_runs',2);
INSERT INTO "sqlite_sequence" VALUES('ringtest_posts',1);
INSERT INTO "sqlite_sequence" VALUES('ringtest_failures',1);
INSERT INTO "sqlite_sequence" VALUES('ringtest_rulings',1);
COMMIT;
