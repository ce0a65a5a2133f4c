-- A run that has trials in the queue. seen is when its submitter was last there.
create table flagrant.runs (
    id   text primary key,
    plan json not null,
    seen timestamptz not null default now()
);

-- A worker that takes trials, with what it can run.
create table flagrant.workers (
    id    text primary key,
    name  text not null,
    slots integer not null,
    offer json not null,
    seen  timestamptz not null default now()
);

-- One attempt at a trial, and the River job that delivers it. A worker may
-- write only to the row of its job, and each delivery is a new job.
create table flagrant.trials (
    job       bigint primary key,
    run       text not null references flagrant.runs,
    challenge text not null,
    scanner   text not null,
    replicate integer not null,
    attempt   integer not null,
    lost      integer not null default 0, -- how many workers vanished with it
    worker    text,                       -- null while it is queued
    phase     text not null default 'queued',
    seen      timestamptz,                -- when the worker last renewed its lease
    record    bytea,                      -- set once the last piece is stored
    unique (run, challenge, scanner, replicate, attempt)
);
create index on flagrant.trials (run) where worker is not null;

-- A finished trial's evidence: the files of its record, end to end, in pieces.
create table flagrant.pieces (
    job    bigint not null references flagrant.trials on delete cascade,
    number integer not null,
    data   bytea not null,
    primary key (job, number)
);
