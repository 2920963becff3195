-- portal/access-1.db as 0.1.0 leaves it when it is killed.
BEGIN TRANSACTION;
CREATE TABLE clients (client_id TEXT PRIMARY KEY, name, redirect_uris, created_at, expires_at);
INSERT INTO "clients" VALUES('5b0e7c0a-52a1-4c0e-9a57-0d8f3c1e6b42','Editor','["http://127.0.0.1:5000/callback"]','2026-12-31T09:39:21.365Z','2027-01-30T09:39:21.365Z');
CREATE TABLE exposures (
        exposure_id TEXT PRIMARY KEY, project_ref UNIQUE, project, folder, share_group_id, scopes,
        created_at, expires_at
    );
INSERT INTO "exposures" VALUES('e_ffd003edd6b517cd','p_0123456789abcdef','shop','/code/shop','shared','["knowledge:read"]','2026-12-31T09:39:21.365Z','2026-12-31T10:39:21.365Z');
CREATE TABLE grants (
        grant_id TEXT PRIMARY KEY, client_id, client_name, exposure_id, project_ref, project, folder,
        share_group_id, scopes, created_at, expires_at, used_at, ended_at, reason
    );
INSERT INTO "grants" VALUES('g_aa51e3cb9dac9424','5b0e7c0a-52a1-4c0e-9a57-0d8f3c1e6b42','Editor','e_ffd003edd6b517cd','p_0123456789abcdef','shop','/code/shop','shared','["knowledge:read"]','2026-12-31T09:39:21.365Z','2026-12-31T10:39:21.365Z',NULL,'2026-12-31T09:39:21.366Z','You revoked it.');
CREATE TABLE run (url TEXT NOT NULL);
INSERT INTO "run" VALUES('http://127.0.0.1:7341/mcp');
CREATE TABLE tokens (hash TEXT PRIMARY KEY, kind, grant_id, expires_at, request, spent DEFAULT 0);
INSERT INTO "tokens" VALUES('70d0fa14e8fae6620f62186b164679e6a406472cc13c18f9d30c5be00dd79ed2','access','g_aa51e3cb9dac9424','2026-12-31T09:49:21.366Z','null',0);
CREATE INDEX tokens_by_grant ON tokens (grant_id);
COMMIT;
PRAGMA user_version = 1;
