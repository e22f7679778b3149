-- The ledger logs which key stood for which item. The latest entry wins, and a null key retires
-- the item. A passing fault replaces nothing: the result from before it still stands.
CREATE VIEW heads AS
FROM (
    FROM parts.ledger WHERE NOT passing
    QUALIFY commit = max(commit) OVER (PARTITION BY profile, stage, item)
)
WHERE key IS NOT NULL;

CREATE VIEW failures AS
SELECT stage, path, cause, passing, item, event, profile, run_id
FROM (FROM parts.ledger QUALIFY commit = max(commit) OVER (PARTITION BY profile, stage, item))
WHERE cause IS NOT NULL;

CREATE VIEW runs AS FROM parts.runs;
CREATE VIEW edges AS FROM parts.edges;

-- A file is listed once for each event that it was told in.
CREATE VIEW event_photos AS
SELECT r.* EXCLUDE (key), h.digest, h.commit, h.run_id
FROM heads h JOIN parts.photos r USING (key) WHERE h.stage = 'scan';

CREATE VIEW photos AS
SELECT DISTINCT ON (path) * EXCLUDE (file, given_position, given_terms, digest, commit)
FROM event_photos WHERE given_terms IS NULL ORDER BY path, commit DESC;

CREATE VIEW features AS
SELECT h.item AS photo_id, r.* EXCLUDE (key, photo_id), h.profile, h.run_id
FROM heads h JOIN parts.features r USING (key) WHERE h.stage = 'extract';

CREATE VIEW albums AS
SELECT r.* EXCLUDE (key), h.profile, h.run_id
FROM heads h JOIN parts.albums r USING (key) WHERE h.stage = 'select';

-- Names and paths are joined in, not stored, so that renaming recomputes nothing.
CREATE VIEW picks AS FROM albums WHERE picked;
CREATE VIEW album_heads AS
SELECT h.item AS album_id, a.album, a.event, h.stage, h.key, h.digest, h.cause, h.profile, h.run_id
FROM heads h JOIN picks a ON a.album_id = h.item AND a.profile = h.profile AND a.position = 0;

CREATE VIEW terms AS
SELECT h.album_id, h.album, p.path, r.* EXCLUDE (key, album_id), h.profile, h.run_id
FROM album_heads h JOIN parts.terms r USING (key)
LEFT JOIN picks p ON p.album_id = h.album_id AND p.profile = h.profile AND p.photo_id = r.photo_id
WHERE h.stage = 'distill';

CREATE VIEW visible AS
SELECT h.album_id, h.album, p.path, r.* EXCLUDE (key, album_id), h.profile, h.run_id
FROM album_heads h JOIN parts.visible r USING (key)
LEFT JOIN picks p ON p.album_id = h.album_id AND p.profile = h.profile AND p.photo_id = r.photo_id
WHERE h.stage = 'distill';

CREATE VIEW paths AS
SELECT h.album_id, h.album, r.* EXCLUDE (key, album_id), h.profile, h.run_id
FROM album_heads h JOIN parts.paths r USING (key) WHERE h.stage = 'enrich';

CREATE VIEW rankings AS
SELECT h.album_id, h.album, r.* EXCLUDE (key, album_id), h.profile, h.run_id
FROM album_heads h JOIN parts.rankings r USING (key) WHERE h.stage = 'rank';

CREATE VIEW stories AS
SELECT h.album_id, h.album, r.* EXCLUDE (key, album_id), h.profile, h.run_id
FROM album_heads h JOIN parts.stories r USING (key) WHERE h.stage = 'generate';

CREATE VIEW sentences AS
SELECT h.album_id, h.album, p.path, r.* EXCLUDE (key, album_id), h.profile, h.run_id
FROM album_heads h JOIN parts.sentences r USING (key)
LEFT JOIN picks p ON p.album_id = h.album_id AND p.profile = h.profile AND p.photo_id = r.photo_id
WHERE h.stage = 'generate';

-- Every result that a run made current, whether or not it still is.
CREATE MACRO history(name) AS TABLE
SELECT l.run_id, l.profile, l.commit, r.* EXCLUDE (key)
FROM parts.ledger l JOIN query_table('parts.' || name) r USING (key) WHERE l.cause IS NULL;

-- Whether a path or an event lies at or below any of a list of roots.
CREATE MACRO under(path, roots) AS
len(list_filter(roots, lambda root: starts_with(path || '/', rtrim(root, '/') || '/'))) > 0;
