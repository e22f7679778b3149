-- The ledger logs which key stood for which item. The latest entry wins, and a null key retires
-- the item. A passing fault replaces nothing: the result from before it still stands. Compaction
-- marks entries as `superseded`, only so that these two views need not read them.
CREATE VIEW heads AS
FROM (
    SELECT * EXCLUDE (superseded) FROM parts.ledger WHERE superseded IS NULL AND NOT passing
    QUALIFY commit = max(commit) OVER (PARTITION BY profile, stage, item)
)
WHERE key IS NOT NULL;

CREATE VIEW failures AS
SELECT stage, path, cause, passing, item, event, profile, run_id
FROM (
    FROM parts.ledger WHERE superseded IS NULL
    QUALIFY commit = max(commit) OVER (PARTITION BY profile, stage, item)
)
WHERE cause IS NOT NULL;

CREATE VIEW runs AS SELECT * EXCLUDE (basis) FROM parts.runs;
CREATE VIEW edges AS FROM parts.edges;

-- A file is listed once for each event that it was told in.
CREATE VIEW event_photos AS
SELECT r.* EXCLUDE (key), h.digest, h.commit, h.run_id
FROM heads h JOIN parts.photos r USING (key) WHERE h.stage = 'scan';

CREATE VIEW photos AS
SELECT DISTINCT ON (path) * EXCLUDE (file, given_album, given_position, given_terms, digest, commit)
FROM event_photos WHERE given_terms IS NULL ORDER BY path, commit DESC;

CREATE VIEW features AS
SELECT h.item AS photo_id, r.* EXCLUDE (key, photo_id), h.profile, h.run_id
FROM heads h JOIN parts.features r USING (key) WHERE h.stage = 'extract';

CREATE VIEW regions AS
SELECT h.item AS photo_id, r.* EXCLUDE (key, photo_id), h.profile, h.run_id
FROM heads h JOIN parts.regions r USING (key) WHERE h.stage = 'extract';

CREATE VIEW feature_maps AS
SELECT h.item AS photo_id, r.* EXCLUDE (key, photo_id), h.profile, h.run_id
FROM heads h JOIN parts.feature_maps r USING (key) WHERE h.stage = 'extract';

CREATE VIEW albums AS
SELECT r.* EXCLUDE (key), h.profile, h.run_id
FROM heads h JOIN parts.albums r USING (key) WHERE h.stage = 'select';

-- Names and paths are joined in, not stored, so that renaming recomputes nothing.
CREATE VIEW picks AS FROM albums WHERE picked;
CREATE VIEW album_heads AS
SELECT h.item AS album_id, a.album, a.event, a.started_at, a.ended_at, a.place,
    h.stage, h.key, h.digest, h.cause, h.profile, h.run_id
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

CREATE VIEW concepts AS
SELECT h.album_id, h.album, r.* EXCLUDE (key, album_id), h.profile, h.run_id
FROM album_heads h JOIN parts.concepts r USING (key) WHERE h.stage = 'enrich';

CREATE VIEW attention AS
SELECT h.album_id, h.album, r.* EXCLUDE (key, album_id), h.profile, h.run_id
FROM album_heads h JOIN parts.attention r USING (key) WHERE h.stage = 'generate';

CREATE VIEW activation_maps AS
SELECT h.album_id, h.album, r.* EXCLUDE (key, album_id), h.profile, h.run_id
FROM album_heads h JOIN parts.activation_maps r USING (key) WHERE h.stage = 'generate';

CREATE MACRO date_range(first, last) AS
CASE WHEN first::DATE = last::DATE THEN ''
     WHEN date_trunc('month', first) = date_trunc('month', last) THEN day(first) || '–'
     WHEN year(first) = year(last) THEN strftime(first, '%-d %B – ')
     ELSE strftime(first, '%-d %B %Y – ') END || strftime(last, '%-d %B %Y');

-- The date and place are joined in too, so that a re-dated album is not written again.
CREATE VIEW written_stories AS
SELECT h.album_id, h.album,
    coalesce(nullif(concat_ws(' — ', nullif(r.title, ''), nullif(concat_ws(
        ', ', h.place, date_range(h.started_at, h.ended_at)), '')), ''), h.album) AS title,
    r.* EXCLUDE (key, album_id, title), h.started_at, h.ended_at, h.place, h.profile, h.run_id
FROM album_heads h JOIN parts.stories r USING (key) WHERE h.stage = 'generate';

CREATE VIEW written_sentences AS
SELECT h.album_id, h.album, p.path, r.* EXCLUDE (key, album_id), h.profile, h.run_id
FROM album_heads h JOIN parts.sentences r USING (key)
LEFT JOIN picks p ON p.album_id = h.album_id AND p.profile = h.profile AND p.photo_id = r.photo_id
WHERE h.stage = 'generate';

-- A correction goes to one album: the one it was made in, or else the one with most of its photos.
CREATE VIEW album_corrections AS
SELECT m.album_id, m.album, c.id, c.kind, c.value, c.photo_id, c.words, m.profile
FROM corrections c JOIN (
    SELECT id, profile, album_id, album, count(DISTINCT photo_id) AS shared, list(photo_id) AS held
    FROM (SELECT id, unnest(album_photos) AS photo_id FROM corrections WHERE kind <> 'forget')
    JOIN albums USING (photo_id) GROUP BY ALL
) m USING (id)
WHERE coalesce(c.photo_id IN m.held, m.album_id = c.album_id OR 2 * shared >= len(album_photos))
QUALIFY 1 = row_number() OVER (
    PARTITION BY c.id, m.profile ORDER BY m.album_id <> c.album_id, shared DESC, m.album_id
);

CREATE VIEW forgotten_files AS SELECT unnest(files) AS file FROM corrections WHERE kind = 'forget';
CREATE VIEW forgotten_photos AS
SELECT unnest(album_photos) AS photo_id FROM corrections WHERE kind = 'forget';

-- The user's words are laid over the writer's. Their bridge stays even if `rank` now wants none,
-- and an empty one takes the writer's away.
CREATE VIEW sentences AS
WITH own AS (
    SELECT profile, album_id, photo_id, arg_max(value, id) FILTER (kind = 'sentence') AS sentence,
           arg_max(value, id) FILTER (kind = 'bridge') AS bridge
    FROM album_corrections WHERE kind IN ('sentence', 'bridge') GROUP BY ALL
), photo_lines AS (
    SELECT w.*, own.sentence AS own_sentence, own.bridge AS own_bridge
    FROM written_sentences w LEFT JOIN own USING (profile, album_id, photo_id)
), lines AS (
    SELECT *, coalesce(own_bridge, lag(own_bridge) OVER story) AS replacement FROM photo_lines
    WINDOW story AS (PARTITION BY profile, album_id, position ORDER BY bridge)
)
SELECT album_id, album, if(added, NULL, path) AS path,
       (row_number() OVER (PARTITION BY profile, album_id ORDER BY number, added) - 1)::INT AS number,
       position, if(added, NULL, photo_id) AS photo_id, bridge OR added AS bridge,
       if(added, own_bridge, coalesce(own_sentence, text)) AS text,
       added OR own_sentence IS NOT NULL AS edited, profile, run_id
FROM lines, (VALUES (false), (true)) t(added)
WHERE if(added, own_bridge <> '', NOT bridge OR replacement IS NULL);

CREATE VIEW stories AS
SELECT w.* REPLACE (coalesce(own.title, w.title) AS title, told.text AS text)
FROM written_stories w
JOIN (
    SELECT profile, album_id, string_agg(text, ' ' ORDER BY number) AS text
    FROM sentences GROUP BY ALL
) told USING (profile, album_id)
LEFT JOIN (
    SELECT profile, album_id, arg_max(value, id) AS title
    FROM album_corrections WHERE kind = 'title' GROUP BY ALL
) own USING (profile, album_id);

CREATE VIEW scores AS FROM parts.scores;
CREATE VIEW sheet_keys AS
SELECT DISTINCT ON (sheet, number, letter) * FROM parts.sheet_keys ORDER BY commit;

-- A voter's latest ranks for an album stand.
CREATE VIEW votes AS
SELECT sheet, voter, number, album, letter, system, rank, v.recorded_at
FROM parts.votes v JOIN sheet_keys USING (sheet, number, letter)
QUALIFY v.commit = max(v.commit) OVER (PARTITION BY sheet, voter, number);

CREATE VIEW preferences AS
SELECT sheet, a.system, b.system AS other,
    count(*) FILTER (a.rank < b.rank) AS wins, count(*) FILTER (a.rank > b.rank) AS losses,
    count(*) FILTER (a.rank = b.rank) AS ties, avg(a.rank) AS mean_rank
FROM votes a JOIN votes b USING (sheet, voter, number) WHERE a.system <> b.system GROUP BY ALL;

-- Every result that a run made current, whether or not it still is.
CREATE MACRO history(name) AS TABLE
SELECT l.run_id, l.profile, l.commit, r.* EXCLUDE (key)
FROM parts.ledger l JOIN query_table('parts.' || name) r USING (key) WHERE l.cause IS NULL;

-- Whether a path or an event lies at or below any of a list of roots.
CREATE MACRO under(path, roots) AS
len(list_filter(roots, lambda root: starts_with(path || '/', rtrim(root, '/') || '/'))) > 0;
