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
CREATE FUNCTION public.passage_removed() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
        DELETE FROM passage_words WHERE passage_id = old.id;
        INSERT INTO removed_passages(owner_id, passage_id) VALUES (old.owner_id, old.id);
        RETURN old;
    END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.cuts (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    moment_id bigint NOT NULL,
    session_id bigint,
    content_hash text NOT NULL,
    erasure bigint NOT NULL
);
CREATE SEQUENCE public.cuts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.cuts_id_seq OWNED BY public.cuts.id;
CREATE TABLE public.decisions (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    moment_id bigint NOT NULL,
    turn integer NOT NULL,
    what text NOT NULL,
    result text NOT NULL
);
CREATE SEQUENCE public.decisions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.decisions_id_seq OWNED BY public.decisions.id;
CREATE TABLE public.duties (
    id bigint NOT NULL,
    name text NOT NULL,
    holder text NOT NULL,
    until double precision NOT NULL
);
CREATE SEQUENCE public.duties_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.duties_id_seq OWNED BY public.duties.id;
CREATE TABLE public.erasures (
    id bigint NOT NULL,
    owner_id bigint NOT NULL
);
CREATE SEQUENCE public.erasures_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.erasures_id_seq OWNED BY public.erasures.id;
CREATE TABLE public.escalations (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    moment_id bigint NOT NULL,
    "when" double precision NOT NULL,
    "to" text NOT NULL,
    reason text NOT NULL,
    topics json NOT NULL,
    notebook_at_handoff_kb double precision NOT NULL,
    response_summary text NOT NULL
);
CREATE SEQUENCE public.escalations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.escalations_id_seq OWNED BY public.escalations.id;
CREATE TABLE public.facts (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    created_at double precision NOT NULL,
    text text NOT NULL,
    kind text NOT NULL,
    origin text NOT NULL,
    subject text NOT NULL,
    moment_id bigint,
    replaced_by bigint,
    vector bytea,
    topic text,
    is_change boolean,
    asked text,
    speaker text,
    review text,
    pin text,
    cited text
);
CREATE SEQUENCE public.facts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.facts_id_seq OWNED BY public.facts.id;
CREATE TABLE public.for_writer (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    moment_id bigint NOT NULL,
    owner_key text NOT NULL,
    format text NOT NULL,
    model text NOT NULL,
    has_key boolean NOT NULL,
    not_before double precision NOT NULL,
    tries integer NOT NULL,
    paid_tries integer NOT NULL
);
CREATE SEQUENCE public.for_writer_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.for_writer_id_seq OWNED BY public.for_writer.id;
CREATE TABLE public.forgotten (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    word_hashes json NOT NULL
);
CREATE SEQUENCE public.forgotten_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.forgotten_id_seq OWNED BY public.forgotten.id;
CREATE TABLE public.handoff_documents (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    digest text NOT NULL,
    last_request bigint NOT NULL,
    text text NOT NULL
);
CREATE SEQUENCE public.handoff_documents_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.handoff_documents_id_seq OWNED BY public.handoff_documents.id;
CREATE TABLE public.identity (
    id bigint NOT NULL,
    name text NOT NULL
);
CREATE SEQUENCE public.identity_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.identity_id_seq OWNED BY public.identity.id;
CREATE TABLE public.ledgers (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    digest text NOT NULL,
    "time" double precision NOT NULL,
    ledger text NOT NULL
);
CREATE SEQUENCE public.ledgers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.ledgers_id_seq OWNED BY public.ledgers.id;
CREATE TABLE public.links (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    digest text NOT NULL,
    moment_id bigint NOT NULL
);
CREATE SEQUENCE public.links_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.links_id_seq OWNED BY public.links.id;
CREATE TABLE public.moments (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    session_id bigint,
    parent_id bigint,
    "time" double precision NOT NULL,
    role text NOT NULL,
    origin text NOT NULL,
    text text NOT NULL,
    content_hash text NOT NULL,
    multimodal_summary text NOT NULL,
    concepts json NOT NULL,
    importance double precision NOT NULL,
    folded_into bigint,
    speaker text
);
CREATE SEQUENCE public.moments_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.moments_id_seq OWNED BY public.moments.id;
CREATE TABLE public.orders (
    id bigint NOT NULL,
    owner_key text NOT NULL,
    "time" double precision NOT NULL,
    details text NOT NULL
);
CREATE SEQUENCE public.orders_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.orders_id_seq OWNED BY public.orders.id;
CREATE TABLE public.owner_keys (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    key text NOT NULL
);
CREATE SEQUENCE public.owner_keys_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.owner_keys_id_seq OWNED BY public.owner_keys.id;
CREATE TABLE public.owners (
    id bigint NOT NULL,
    created_at double precision NOT NULL,
    "user" text NOT NULL,
    name text
);
CREATE SEQUENCE public.owners_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.owners_id_seq OWNED BY public.owners.id;
CREATE TABLE public.passage_words (
    passage_id bigint NOT NULL,
    terms text[] NOT NULL
);
CREATE TABLE public.passages (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    moment_id bigint NOT NULL,
    session_id bigint,
    "position" integer NOT NULL,
    start integer NOT NULL,
    length integer NOT NULL,
    indexed boolean NOT NULL,
    vector bytea
);
CREATE SEQUENCE public.passages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.passages_id_seq OWNED BY public.passages.id;
CREATE TABLE public.removed_passages (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    passage_id bigint NOT NULL
);
CREATE SEQUENCE public.removed_passages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.removed_passages_id_seq OWNED BY public.removed_passages.id;
CREATE TABLE public.requests (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    request_id text NOT NULL,
    "time" double precision NOT NULL,
    moment_id bigint,
    reply_id bigint,
    document_ids json NOT NULL
);
CREATE SEQUENCE public.requests_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.requests_id_seq OWNED BY public.requests.id;
CREATE TABLE public.sessions (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    family_id bigint,
    forked_at bigint,
    apart boolean NOT NULL,
    created_at double precision NOT NULL,
    last_touched double precision NOT NULL,
    task text NOT NULL,
    task_status text NOT NULL,
    pending json NOT NULL,
    summary text NOT NULL,
    summarised_to bigint,
    head_id bigint,
    head_depth integer NOT NULL,
    head_pair text NOT NULL,
    passage_count integer NOT NULL,
    off_record boolean
);
CREATE SEQUENCE public.sessions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.sessions_id_seq OWNED BY public.sessions.id;
CREATE TABLE public.sources (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    fact_id bigint,
    moment_id bigint,
    from_fact bigint,
    from_moment bigint
);
CREATE SEQUENCE public.sources_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.sources_id_seq OWNED BY public.sources.id;
CREATE TABLE public.statements (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    moment_id bigint NOT NULL,
    follows bigint,
    start integer NOT NULL,
    length integer NOT NULL,
    topic text NOT NULL,
    is_quotable boolean NOT NULL,
    may_be_change boolean NOT NULL,
    vector bytea NOT NULL
);
CREATE SEQUENCE public.statements_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.statements_id_seq OWNED BY public.statements.id;
CREATE TABLE public.unread (
    id bigint NOT NULL,
    owner_id bigint NOT NULL,
    moment_id bigint NOT NULL,
    occasion text NOT NULL,
    is_foreign boolean NOT NULL
);
CREATE SEQUENCE public.unread_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.unread_id_seq OWNED BY public.unread.id;
ALTER TABLE ONLY public.cuts ALTER COLUMN id SET DEFAULT nextval('public.cuts_id_seq'::regclass);
ALTER TABLE ONLY public.decisions ALTER COLUMN id SET DEFAULT nextval('public.decisions_id_seq'::regclass);
ALTER TABLE ONLY public.duties ALTER COLUMN id SET DEFAULT nextval('public.duties_id_seq'::regclass);
ALTER TABLE ONLY public.erasures ALTER COLUMN id SET DEFAULT nextval('public.erasures_id_seq'::regclass);
ALTER TABLE ONLY public.escalations ALTER COLUMN id SET DEFAULT nextval('public.escalations_id_seq'::regclass);
ALTER TABLE ONLY public.facts ALTER COLUMN id SET DEFAULT nextval('public.facts_id_seq'::regclass);
ALTER TABLE ONLY public.for_writer ALTER COLUMN id SET DEFAULT nextval('public.for_writer_id_seq'::regclass);
ALTER TABLE ONLY public.forgotten ALTER COLUMN id SET DEFAULT nextval('public.forgotten_id_seq'::regclass);
ALTER TABLE ONLY public.handoff_documents ALTER COLUMN id SET DEFAULT nextval('public.handoff_documents_id_seq'::regclass);
ALTER TABLE ONLY public.identity ALTER COLUMN id SET DEFAULT nextval('public.identity_id_seq'::regclass);
ALTER TABLE ONLY public.ledgers ALTER COLUMN id SET DEFAULT nextval('public.ledgers_id_seq'::regclass);
ALTER TABLE ONLY public.links ALTER COLUMN id SET DEFAULT nextval('public.links_id_seq'::regclass);
ALTER TABLE ONLY public.moments ALTER COLUMN id SET DEFAULT nextval('public.moments_id_seq'::regclass);
ALTER TABLE ONLY public.orders ALTER COLUMN id SET DEFAULT nextval('public.orders_id_seq'::regclass);
ALTER TABLE ONLY public.owner_keys ALTER COLUMN id SET DEFAULT nextval('public.owner_keys_id_seq'::regclass);
ALTER TABLE ONLY public.owners ALTER COLUMN id SET DEFAULT nextval('public.owners_id_seq'::regclass);
ALTER TABLE ONLY public.passages ALTER COLUMN id SET DEFAULT nextval('public.passages_id_seq'::regclass);
ALTER TABLE ONLY public.removed_passages ALTER COLUMN id SET DEFAULT nextval('public.removed_passages_id_seq'::regclass);
ALTER TABLE ONLY public.requests ALTER COLUMN id SET DEFAULT nextval('public.requests_id_seq'::regclass);
ALTER TABLE ONLY public.sessions ALTER COLUMN id SET DEFAULT nextval('public.sessions_id_seq'::regclass);
ALTER TABLE ONLY public.sources ALTER COLUMN id SET DEFAULT nextval('public.sources_id_seq'::regclass);
ALTER TABLE ONLY public.statements ALTER COLUMN id SET DEFAULT nextval('public.statements_id_seq'::regclass);
ALTER TABLE ONLY public.unread ALTER COLUMN id SET DEFAULT nextval('public.unread_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0006');
INSERT INTO public.cuts VALUES (1, 1, 7, 4, '168996e48eb4789628afa0c832226bbc', 1);
INSERT INTO public.decisions VALUES (1, 1, 17, 2, 'Which marquee suits the café stall?', 'Take the striped marquee.');
INSERT INTO public.erasures VALUES (1, 1);
INSERT INTO public.escalations VALUES (1, 1, 17, 1780000000, 'm', 'advice', '["marquee", "suits", "stall", "caf\u00e9"]', 2, 'The striped one. 🎪');
INSERT INTO public.facts VALUES (1, 1, 1779999997, 'I live in Ghent', 'note', 'learned', '', 3, 2, NULL, 'place', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.facts VALUES (2, 1, 1779999998, 'I live in Leuven', 'note', 'learned', '', 5, NULL, NULL, 'place', true, 'Where do you live?', NULL, 'confirmed', 'pinned', NULL);
INSERT INTO public.facts VALUES (3, 2, 1780000000, 'I keep bees', 'preference', 'taught', '', 9, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.forgotten VALUES (1, 1, '["802b90", "8bca6d", "self"]');
INSERT INTO public.handoff_documents VALUES (1, 1, 'fe047a10315bfe9b810a7edd034cd716', 1, '# A record of earlier conversation, for reference.
notebook_handoff:
  schema_version: ''1.0''
  question: Which marquee suits the café stall?
# Reply to the question directly, as you normally would, not in YAML.
');
INSERT INTO public.identity VALUES (1, 'ae4d43e8619d54f8');
INSERT INTO public.ledgers VALUES (1, 1, '76cce64de4e6a3151cf286157ec935db', 1780000000, '{"checkpoint":{"cut":2,"fields":{"session_summary":"A spring fair."},"made_at":0},"went_whole":true,"notes":{},"rounds":{},"masked":[],"pointed":[],"folded":0,"unsigned":0,"views":{},"has_tools":false,"last_need":null,"session":null,"session_holds":0,"plugin_answers":[],"answered":"","sources":[],"erasure":1,"upstream":"main","time":1780000000.0,"pause_s":30.0,"credit":0.0,"unproxied_bill":0.0,"requests":2,"last_prompt":"","pace":0,"depth":0,"is_missed":false,"has_sent":false,"unsent":0,"cached":{},"cached_without_proxy":{},"outline":{},"overruns":0,"is_stopped":false,"refused_until":0.0}');
INSERT INTO public.links VALUES (1, 1, 'da4a262c139b2aca7827e435aeef1113', 1);
INSERT INTO public.links VALUES (2, 1, '5c062b4181117ae9666f78e1f3f8f5c9', 2);
INSERT INTO public.links VALUES (3, 1, '465dc9e60e3440cf243595ec2ec9bbae', 3);
INSERT INTO public.links VALUES (4, 1, '071a2708372dc5a06e530cfc175522f6', 4);
INSERT INTO public.links VALUES (5, 1, '33c7a8bb0d2bd4cecd0c71c188579e9b', 5);
INSERT INTO public.links VALUES (6, 1, 'c4f7d2e4ffa08f0945d0864ede38b14c', 6);
INSERT INTO public.links VALUES (7, 1, 'e1063f31f22d895c1ebffb57475ab3d0', 7);
INSERT INTO public.links VALUES (8, 1, 'd9c694984ed738aa16b68cbaba726ffd', 8);
INSERT INTO public.links VALUES (9, 2, 'ea05a3d7667831af1cdd858a604ff790', 9);
INSERT INTO public.links VALUES (10, 2, '9bd141ea2d11505fe9b062fd6ce0d04a', 10);
INSERT INTO public.links VALUES (11, 2, '95b698824f299f74e1db72ebc7594cca', 11);
INSERT INTO public.links VALUES (12, 2, '6245d3f2c976c186e7f4bbfe14e4829f', 12);
INSERT INTO public.links VALUES (13, 1, 'f19a29ef8fb34b0b30f24a656f1bdf96', 14);
INSERT INTO public.links VALUES (14, 1, 'e6c380a4e1aa72fb025b806fc770f457', 15);
INSERT INTO public.links VALUES (15, 1, '76cce64de4e6a3151cf286157ec935db', 16);
INSERT INTO public.links VALUES (16, 1, '707cdeb32af7f3802e920ca1deb9ddef', 17);
INSERT INTO public.links VALUES (17, 1, 'c9d733a2a9d4ae246b4151506d7198fa', 18);
INSERT INTO public.links VALUES (18, 1, '9703132987745e19ee4f0b86cc1f65ba', 19);
INSERT INTO public.moments VALUES (3, 1, 2, NULL, 1779999997, 'user', 'person', 'I live in Ghent', 'ca81bc382d8e79a7cfe25dd4b2afc849', '', '["ghent", "live"]', 0.45, NULL, NULL);
INSERT INTO public.moments VALUES (4, 1, 2, 3, 1779999997, 'assistant', 'upstream', 'Nice.', 'c2fe2ee3cbf6fd02f01f13ff5fac87ed', '', '["nice"]', 0.1, NULL, NULL);
INSERT INTO public.moments VALUES (5, 1, 3, NULL, 1779999998, 'user', 'person', 'Actually, I live in Leuven', '99aa790d8507442e118f03640a46b9b2', '', '["actually", "leuven", "live"]', 0.45, NULL, NULL);
INSERT INTO public.moments VALUES (6, 1, 3, 5, 1779999998, 'assistant', 'upstream', 'Noted.', '51eca6737f07fe6e82f961070625bcd3', '', '["noted"]', 0.1, NULL, NULL);
INSERT INTO public.moments VALUES (8, 1, 4, 7, 1779999999, 'assistant', 'upstream', 'Noted.', '51eca6737f07fe6e82f961070625bcd3', '', '["noted"]', 0.1, NULL, NULL);
INSERT INTO public.moments VALUES (9, 2, 5, NULL, 1780000000, 'user', 'person', 'I keep bees', '4537c940ed9da5e275d67f0536b40485', '', '["keep", "bees"]', 0.3, NULL, NULL);
INSERT INTO public.moments VALUES (10, 2, 5, 9, 1780000000, 'assistant', 'upstream', 'Good.', '76d780c819ba5189ce7c1b1b93c044ba', '', '["good"]', 0.1, NULL, NULL);
INSERT INTO public.moments VALUES (11, 2, 6, NULL, 1780000000, 'user', 'person', 'I keep bees, as I said', '60aacea88fd3eda50af3011058d26da3', '', '["keep", "bees", "said"]', 0.3, NULL, NULL);
INSERT INTO public.moments VALUES (12, 2, 6, 11, 1780000000, 'assistant', 'upstream', 'Yes.', '85cf12c7a367684297a6c3d9c6c8b832', '', '[]', 0.1, NULL, NULL);
INSERT INTO public.moments VALUES (1, 1, 1, NULL, 1776544000, 'user', 'person', 'We agreed to paint the boathouse green', '458158f3f7e3ed0dedbb53fb0a8a1cca', '', '["boathouse", "agreed", "paint", "green"]', 0.6, 13, NULL);
INSERT INTO public.moments VALUES (2, 1, 1, 1, 1776544000, 'assistant', 'upstream', 'Noted.', '51eca6737f07fe6e82f961070625bcd3', '', '["noted"]', 0.1, 13, NULL);
INSERT INTO public.moments VALUES (13, 1, NULL, NULL, 1776038400, 'summary', 'week', 'Week of 13 April 2026
user: We agreed to paint the boathouse green', '', '', '["boathouse", "agreed", "april", "paint", "green", "week"]', 0.5, NULL, NULL);
INSERT INTO public.moments VALUES (7, 1, 4, NULL, 1779999999, 'user', 'person', '[forgotten]', '168996e48eb4789628afa0c832226bbc', '', '[]', 0.6, NULL, NULL);
INSERT INTO public.moments VALUES (14, 1, 7, NULL, 1780000000, 'user', 'person', 'Help me plan the spring fair', '94bbb0a4e62d25a73d8badc143a534a6', '', '["spring", "help", "plan", "fair"]', 0.3, NULL, NULL);
INSERT INTO public.moments VALUES (15, 1, 7, 14, 1780000000, 'assistant', 'upstream', 'Gladly.', '282cc54008dc546e9ad14b403194af8c', '', '["gladly"]', 0.1, NULL, NULL);
INSERT INTO public.moments VALUES (16, 1, 7, 15, 1780000000, 'user', 'person', 'Which marquee suits the café stall?', 'f909beeca9e03b349e075ccfab09e8b6', '', '["marquee", "suits", "stall", "caf\u00e9"]', 0.3, NULL, NULL);
INSERT INTO public.moments VALUES (17, 1, 7, 16, 1780000000, 'assistant', 'upstream', 'The striped one. 🎪', '7953981dd462f7fe3b8885df1d934712', '', '["striped"]', 0.1, NULL, NULL);
INSERT INTO public.moments VALUES (18, 1, 8, 15, 1780000001, 'user', 'person', 'Which tent suits the book stall?', '34484cc33617b80d5ee0b3b027e7b68f', '', '["suits", "stall", "tent", "book"]', 0.3, NULL, NULL);
INSERT INTO public.moments VALUES (19, 1, 8, 18, 1780000001, 'assistant', 'upstream', 'A small one.', '5b6b29592b305967174b6f023c9f5b7a', '', '["small"]', 0.1, NULL, NULL);
INSERT INTO public.orders VALUES (1, '660129110b8373e3b903c6c64fc6e497f2c16fc4a7108dc19212f4bb99a6d959', 1780000000, '{"remember":null,"forget":"my kayak","naming":"subject","wanted":null,"is_late":false,"said":"","user":"","speaker":null,"apart":false,"has_id":false,"digests":["e4dd77791739c0783cd581377d5da307","f19a29ef8fb34b0b30f24a656f1bdf96","e6c380a4e1aa72fb025b806fc770f457","76cce64de4e6a3151cf286157ec935db"],"replica":""}');
INSERT INTO public.owner_keys VALUES (1, 1, '660129110b8373e3b903c6c64fc6e497f2c16fc4a7108dc19212f4bb99a6d959');
INSERT INTO public.owner_keys VALUES (2, 2, '9d141a3f60d7fc7de08c316fea28595e619fb8e67d704429c49ee64cf8f27eb3');
INSERT INTO public.owners VALUES (1, 1776544000, '', NULL);
INSERT INTO public.owners VALUES (2, 1780000000, '', 'Bo''s laptop');
INSERT INTO public.passage_words VALUES (1, '{1:agre,1:paint,1:boathous,1:green}');
INSERT INTO public.passage_words VALUES (2, '{1:note}');
INSERT INTO public.passage_words VALUES (3, '{1:live,1:ghent}');
INSERT INTO public.passage_words VALUES (4, '{1:nice}');
INSERT INTO public.passage_words VALUES (5, '{1:actual,1:live,1:leuven}');
INSERT INTO public.passage_words VALUES (6, '{1:note}');
INSERT INTO public.passage_words VALUES (8, '{1:note}');
INSERT INTO public.passage_words VALUES (9, '{2:keep,2:bee}');
INSERT INTO public.passage_words VALUES (10, '{2:good}');
INSERT INTO public.passage_words VALUES (11, '{2:keep,2:bee,2:said}');
INSERT INTO public.passage_words VALUES (12, '{}');
INSERT INTO public.passage_words VALUES (13, '{1:week,1:13,1:april,1:2026,1:user,1:agre,1:paint,1:boathous,1:green}');
INSERT INTO public.passage_words VALUES (14, '{1:help,1:plan,1:spring,1:fair}');
INSERT INTO public.passage_words VALUES (15, '{1:glad}');
INSERT INTO public.passage_words VALUES (16, '{1:marque,1:suit,1:cafe,1:stall}');
INSERT INTO public.passage_words VALUES (17, '{1:stripe}');
INSERT INTO public.passage_words VALUES (18, '{1:tent,1:suit,1:book,1:stall}');
INSERT INTO public.passage_words VALUES (19, '{1:small}');
INSERT INTO public.passages VALUES (1, 1, 1, 1, 0, 0, 38, false, NULL);
INSERT INTO public.passages VALUES (2, 1, 2, 1, 1, 0, 6, false, NULL);
INSERT INTO public.passages VALUES (3, 1, 3, 2, 0, 0, 15, false, NULL);
INSERT INTO public.passages VALUES (4, 1, 4, 2, 1, 0, 5, false, NULL);
INSERT INTO public.passages VALUES (5, 1, 5, 3, 0, 0, 26, false, NULL);
INSERT INTO public.passages VALUES (6, 1, 6, 3, 1, 0, 6, false, NULL);
INSERT INTO public.passages VALUES (8, 1, 8, 4, 1, 0, 6, false, NULL);
INSERT INTO public.passages VALUES (9, 2, 9, 5, 0, 0, 11, false, NULL);
INSERT INTO public.passages VALUES (10, 2, 10, 5, 1, 0, 5, false, NULL);
INSERT INTO public.passages VALUES (11, 2, 11, 6, 0, 0, 22, false, NULL);
INSERT INTO public.passages VALUES (12, 2, 12, 6, 1, 0, 4, false, NULL);
INSERT INTO public.passages VALUES (13, 1, 13, NULL, 0, 0, 66, false, NULL);
INSERT INTO public.passages VALUES (14, 1, 14, 7, 0, 0, 28, false, NULL);
INSERT INTO public.passages VALUES (15, 1, 15, 7, 1, 0, 7, false, NULL);
INSERT INTO public.passages VALUES (16, 1, 16, 7, 2, 0, 35, false, NULL);
INSERT INTO public.passages VALUES (17, 1, 17, 7, 3, 0, 18, false, NULL);
INSERT INTO public.passages VALUES (18, 1, 18, 8, 0, 0, 32, false, NULL);
INSERT INTO public.passages VALUES (19, 1, 19, 8, 1, 0, 12, false, NULL);
INSERT INTO public.removed_passages VALUES (1, 1, 7);
INSERT INTO public.requests VALUES (1, 1, 'r1', 1780000000, 16, 17, '[1]');
INSERT INTO public.sessions VALUES (1, 1, 1, NULL, false, 1776544000, 1776544000, 'We agreed to paint the boathouse green', 'in_progress', '[]', 'user: We agreed to paint the boathouse green', NULL, 2, 2, 'a10ca64d3bb98937e747be0ace563247', 2, NULL);
INSERT INTO public.sessions VALUES (2, 1, 2, NULL, false, 1779999997, 1779999997, 'I live in Ghent', 'in_progress', '[]', 'user: I live in Ghent', NULL, 4, 2, '458305640612748363c73e029afd732b', 2, NULL);
INSERT INTO public.sessions VALUES (3, 1, 3, NULL, false, 1779999998, 1779999998, 'Actually, I live in Leuven', 'in_progress', '[]', 'user: Actually, I live in Leuven', NULL, 6, 2, 'fdcee1df58c13d8a4ecf6d8c31af9bf4', 2, NULL);
INSERT INTO public.sessions VALUES (5, 2, 5, NULL, false, 1780000000, 1780000000, 'I keep bees', 'in_progress', '[]', 'user: I keep bees', NULL, 10, 2, '6c14d4f73d3737845482ff05522ebec4', 2, NULL);
INSERT INTO public.sessions VALUES (6, 2, 6, NULL, false, 1780000000, 1780000000, 'I keep bees, as I said', 'in_progress', '[]', 'user: I keep bees, as I said', NULL, 12, 2, '134e4ab24e6ff89aa9f49ab5d2ddf553', 2, NULL);
INSERT INTO public.sessions VALUES (4, 1, 4, NULL, false, 1779999999, 1779999999, '', 'in_progress', '[]', '', NULL, 8, 2, '344081cf001ca84f63be351c4e11608a', 2, NULL);
INSERT INTO public.sessions VALUES (7, 1, 7, NULL, false, 1780000000, 1780000000, 'Help me plan the spring fair', 'in_progress', '[]', 'user: Help me plan the spring fair
user: Which marquee suits the café stall?', NULL, 17, 4, '2942022ee945de77c7b1d7a6d73e2d0a', 4, NULL);
INSERT INTO public.sessions VALUES (8, 1, 7, 15, false, 1780000001, 1780000001, 'Help me plan the spring fair', 'in_progress', '[]', 'user: Which tent suits the book stall?', NULL, 19, 4, '8ec863980a1d9fd2e3f059b0b7efafa3', 2, NULL);
INSERT INTO public.sources VALUES (1, 2, 3, NULL, NULL, 11);
INSERT INTO public.unread VALUES (1, 1, 1, 'latest', false);
INSERT INTO public.unread VALUES (2, 1, 3, 'latest', false);
INSERT INTO public.unread VALUES (3, 1, 5, 'latest', false);
INSERT INTO public.unread VALUES (5, 2, 9, 'latest', false);
INSERT INTO public.unread VALUES (6, 2, 11, 'latest', false);
INSERT INTO public.unread VALUES (7, 1, 14, 'history', false);
INSERT INTO public.unread VALUES (8, 1, 16, 'latest', false);
INSERT INTO public.unread VALUES (9, 1, 18, 'latest', false);
SELECT pg_catalog.setval('public.cuts_id_seq', 1, true);
SELECT pg_catalog.setval('public.decisions_id_seq', 1, true);
SELECT pg_catalog.setval('public.duties_id_seq', 1, false);
SELECT pg_catalog.setval('public.erasures_id_seq', 1, true);
SELECT pg_catalog.setval('public.escalations_id_seq', 1, true);
SELECT pg_catalog.setval('public.facts_id_seq', 3, true);
SELECT pg_catalog.setval('public.for_writer_id_seq', 1, false);
SELECT pg_catalog.setval('public.forgotten_id_seq', 1, true);
SELECT pg_catalog.setval('public.handoff_documents_id_seq', 1, true);
SELECT pg_catalog.setval('public.identity_id_seq', 1, true);
SELECT pg_catalog.setval('public.ledgers_id_seq', 1, true);
SELECT pg_catalog.setval('public.links_id_seq', 18, true);
SELECT pg_catalog.setval('public.moments_id_seq', 19, true);
SELECT pg_catalog.setval('public.orders_id_seq', 1, true);
SELECT pg_catalog.setval('public.owner_keys_id_seq', 2, true);
SELECT pg_catalog.setval('public.owners_id_seq', 2, true);
SELECT pg_catalog.setval('public.passages_id_seq', 19, true);
SELECT pg_catalog.setval('public.removed_passages_id_seq', 1, true);
SELECT pg_catalog.setval('public.requests_id_seq', 1, true);
SELECT pg_catalog.setval('public.sessions_id_seq', 8, true);
SELECT pg_catalog.setval('public.sources_id_seq', 1, true);
SELECT pg_catalog.setval('public.statements_id_seq', 1, false);
SELECT pg_catalog.setval('public.unread_id_seq', 9, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkey PRIMARY KEY (version_num);
ALTER TABLE ONLY public.cuts
    ADD CONSTRAINT cuts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.decisions
    ADD CONSTRAINT decisions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.duties
    ADD CONSTRAINT duties_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.escalations
    ADD CONSTRAINT escalations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.facts
    ADD CONSTRAINT facts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.for_writer
    ADD CONSTRAINT for_writer_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.forgotten
    ADD CONSTRAINT forgotten_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.handoff_documents
    ADD CONSTRAINT handoff_documents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.identity
    ADD CONSTRAINT identity_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ledgers
    ADD CONSTRAINT ledgers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.links
    ADD CONSTRAINT links_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.moments
    ADD CONSTRAINT moments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.owner_keys
    ADD CONSTRAINT owner_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.owners
    ADD CONSTRAINT owners_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.passage_words
    ADD CONSTRAINT passage_words_pkey PRIMARY KEY (passage_id);
ALTER TABLE ONLY public.passages
    ADD CONSTRAINT passages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.removed_passages
    ADD CONSTRAINT removed_passages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sources
    ADD CONSTRAINT sources_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.statements
    ADD CONSTRAINT statements_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.unread
    ADD CONSTRAINT unread_pkey PRIMARY KEY (id);
CREATE INDEX cuts_by_content ON public.cuts USING btree (owner_id, content_hash);
CREATE INDEX cuts_by_moment ON public.cuts USING btree (moment_id);
CREATE INDEX cuts_by_session ON public.cuts USING btree (session_id);
CREATE INDEX decisions_by_moment ON public.decisions USING btree (moment_id);
CREATE INDEX decisions_by_owner ON public.decisions USING btree (owner_id);
CREATE INDEX erasures_by_owner ON public.erasures USING btree (owner_id);
CREATE INDEX escalations_by_moment ON public.escalations USING btree (moment_id);
CREATE INDEX escalations_by_owner ON public.escalations USING btree (owner_id);
CREATE INDEX facts_by_moment ON public.facts USING btree (moment_id);
CREATE INDEX facts_by_owner ON public.facts USING btree (owner_id);
CREATE INDEX facts_by_topic ON public.facts USING btree (topic);
CREATE INDEX forgotten_by_owner ON public.forgotten USING btree (owner_id);
CREATE INDEX handoff_documents_by_digest ON public.handoff_documents USING btree (owner_id, digest);
CREATE INDEX handoff_documents_by_request ON public.handoff_documents USING btree (last_request);
CREATE INDEX ledgers_by_digest ON public.ledgers USING btree (owner_id, digest);
CREATE INDEX links_by_digest ON public.links USING btree (owner_id, digest);
CREATE INDEX moments_by_content ON public.moments USING btree (content_hash);
CREATE INDEX moments_by_session ON public.moments USING btree (session_id);
CREATE INDEX moments_by_time ON public.moments USING btree (owner_id, "time");
CREATE UNIQUE INDEX owner_keys_by_key ON public.owner_keys USING btree (key);
CREATE INDEX passage_words_by_term ON public.passage_words USING gin (terms) WITH (fastupdate=off);
CREATE INDEX passages_by_moment ON public.passages USING btree (moment_id);
CREATE INDEX passages_by_owner ON public.passages USING btree (owner_id);
CREATE INDEX passages_by_position ON public.passages USING btree (session_id, "position");
CREATE INDEX passages_to_index ON public.passages USING btree (indexed);
CREATE INDEX requests_by_request_id ON public.requests USING btree (request_id);
CREATE INDEX sessions_by_family ON public.sessions USING btree (family_id);
CREATE INDEX sessions_by_head_pair ON public.sessions USING btree (owner_id, head_pair);
CREATE INDEX sessions_by_owner ON public.sessions USING btree (owner_id, id);
CREATE INDEX sessions_off_record ON public.sessions USING btree (owner_id, off_record);
CREATE INDEX sources_by_fact_id ON public.sources USING btree (fact_id);
CREATE INDEX sources_by_from_fact ON public.sources USING btree (from_fact);
CREATE INDEX sources_by_from_moment ON public.sources USING btree (from_moment);
CREATE INDEX sources_by_moment_id ON public.sources USING btree (moment_id);
CREATE INDEX statements_by_moment ON public.statements USING btree (moment_id);
CREATE INDEX statements_by_owner ON public.statements USING btree (owner_id, moment_id);
CREATE INDEX statements_of_changes ON public.statements USING btree (owner_id, may_be_change, moment_id);
CREATE INDEX unread_by_language ON public.unread USING btree (is_foreign, id);
CREATE INDEX unread_by_moment ON public.unread USING btree (moment_id);
CREATE INDEX unread_by_owner ON public.unread USING btree (owner_id, is_foreign);
CREATE TRIGGER passage_removed BEFORE DELETE ON public.passages FOR EACH ROW EXECUTE FUNCTION public.passage_removed();
