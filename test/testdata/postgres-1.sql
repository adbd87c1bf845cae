-- The schema as the first release creates it, for the test of its upgrade.
-- Format 1. Users' queries depend on these names: columns may be added, never changed.
CREATE TABLE format (version integer NOT NULL);
INSERT INTO format VALUES (1);

CREATE TABLE transactions (
    gateway  text        NOT NULL,
    room     text        NOT NULL,
    time     timestamptz NOT NULL,
    building text        NOT NULL,
    floor    text        NOT NULL,
    rev      integer     NOT NULL,
    epoch    text        NOT NULL,
    seq      bigint      NOT NULL,
    synced   boolean     NOT NULL,
    people   integer,
    occupied boolean,
    measured jsonb       NOT NULL,
    record   jsonb       NOT NULL,
    PRIMARY KEY (gateway, room, time)
);
CREATE INDEX ON transactions (time);

-- With it, the newest record of each room is found without reading them all.
CREATE TABLE rooms (
    gateway     text     NOT NULL,
    room        text     NOT NULL,
    stale_after interval NOT NULL,
    PRIMARY KEY (gateway, room)
);

CREATE VIEW floors AS
SELECT building, floor, time, count(*) AS rooms, count(*) FILTER (WHERE occupied) AS occupied,
       coalesce(sum(people), 0) AS people
FROM transactions GROUP BY building, floor, time;

CREATE VIEW buildings AS
SELECT building, time, sum(rooms)::bigint AS rooms, sum(occupied)::bigint AS occupied, sum(people)::bigint AS people
FROM floors GROUP BY building, time;

CREATE VIEW rooms_now AS
SELECT t.*, t.time < now() - r.stale_after AS stale
FROM rooms r, LATERAL (
    SELECT * FROM transactions
    WHERE gateway = r.gateway AND room = r.room AND time <= now() + r.stale_after
    ORDER BY time DESC LIMIT 1) t;

CREATE VIEW floors_now AS
SELECT building, floor, count(*) AS rooms, count(*) FILTER (WHERE occupied) AS occupied,
       coalesce(sum(people), 0) AS people, count(*) FILTER (WHERE stale) AS stale_rooms,
       coalesce(sum(people) FILTER (WHERE stale), 0) AS stale_people
FROM rooms_now GROUP BY building, floor;

CREATE VIEW buildings_now AS
SELECT building, sum(rooms)::bigint AS rooms, sum(occupied)::bigint AS occupied, sum(people)::bigint AS people,
       sum(stale_rooms)::bigint AS stale_rooms, sum(stale_people)::bigint AS stale_people
FROM floors_now GROUP BY building;
