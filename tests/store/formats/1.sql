-- A store as revision 1 wrote it, in SQL that both databases take. Never edit it: a new revision adds a file.
CREATE TABLE skill_md_answers (
  "key" VARCHAR(64) NOT NULL,
  turn TEXT NOT NULL,
  saved_at DOUBLE PRECISION NOT NULL,
  PRIMARY KEY ("key")
);
INSERT INTO "skill_md_answers" VALUES('7e4d3ea7507087b9e5e558314d1a018a1958ea82826e9259f4a9c8510a816dee','{"status":"confirm","reply":"Please confirm: pay\n- Price: 20\nSay yes to go ahead, no to cancel, or tell me what to change.","skill":"pay","version":"1.0","params":{"price":20},"sources":{"price":"pattern"},"asking":null,"options":[],"output":null,"error":null,"transcript":null,"route":{"by":"user","confidence":null,"candidates":[]},"llm_calls":0,"trace_id":"ef17abfa4934144f55c5"}',1.79827017700201559065e+09);
CREATE TABLE skill_md_conversations (
  "key" VARCHAR(64) NOT NULL,
  state TEXT,
  saved_at DOUBLE PRECISION NOT NULL,
  holder VARCHAR(32),
  held_until DOUBLE PRECISION NOT NULL,
  open_turns INTEGER NOT NULL,
  running TEXT,
  PRIMARY KEY ("key")
);
INSERT INTO "skill_md_conversations" VALUES('19fa5d394be976c54a077bded5fb2744d14b45d9f243a6cf2bf3c8a295c54467','{"tasks":[{"skill":"pay","digest":"55b7165cc34c6999","values":{"price":20},"sources":{"price":"pattern"},"candidates":{},"halves":{},"undecided":{},"doubted":[],"skipped":[],"asking":null,"options":[],"shown":{"price":20},"misses":0,"refusals":0,"menus":{},"pause":null,"is_orphan":false}],"offer":null,"recent":{},"listed":[],"language":"en","history":[["user","/pay 20"],["assistant","Please confirm: pay\n- Price: 20\nSay yes to go ahead, no to cancel, or tell me what to change."]]}',1798270177.00101,NULL,0.0,0,NULL);
INSERT INTO "skill_md_conversations" VALUES('728055dcdbc2ce1e5239f565bd016f4423df6af1c094bf3658c1c4808b587fdf','{"tasks":[{"skill":"buy","digest":"17cca86813dc7869e3b0c44298fc1c14","values":{"seats":3},"sources":{"seats":"pattern"},"candidates":{},"halves":{},"undecided":{},"doubted":[],"skipped":[],"asking":null,"options":[],"shown":{"seats":3},"misses":0,"refusals":0,"menus":{},"pause":{"step":1,"asking":null,"worded":true,"values":{"seats":3},"used":["seats"],"agreed":null,"fields":{"price":30},"by_step":{"offer":{"price":30}},"done":["offer"],"wrote":false},"is_orphan":false}],"offer":null,"recent":{},"listed":[],"language":"en","history":[["user","/buy 3"],["assistant","Please confirm: buy\n- Seats: 3\nSay yes to go ahead, no to cancel, or tell me what to change."]]}',1.79827017704599046703e+09,NULL,0.0,0,NULL);
INSERT INTO "skill_md_conversations" VALUES('f2234541a6fe704f0eb4c05345832b260223a14db87b1b5ce239e9c40bd0d0b3','{"tasks":[{"skill":"reset","digest":"17bb694ceadcfca8e3b0c44298fc1c14","values":{"account":"ann@example.com"},"sources":{"account":"pattern"},"candidates":{},"halves":{},"undecided":{},"doubted":[],"skipped":[],"asking":"code","options":[],"shown":null,"misses":0,"refusals":0,"menus":{},"pause":{"step":1,"asking":"code","worded":false,"values":{"account":"ann@example.com"},"used":["account"],"agreed":null,"fields":{},"by_step":{"mail":{}},"done":["mail"],"wrote":true},"is_orphan":false}],"offer":null,"recent":{},"listed":[],"language":"en","history":[["user","••••••"],["assistant","Please tell me the code."]]}',1.79827017707600450516e+09,NULL,0.0,0,NULL);
INSERT INTO "skill_md_conversations" VALUES('e72dfea4960df66699c37da65963760eb46dc41a419af49cfbc54ab0a00c9a90','{"tasks":[],"offer":null,"recent":{},"listed":[],"language":"en","history":[["user","/pay 40"],["assistant","Please confirm: pay\n- Price: 40\nSay yes to go ahead, no to cancel, or tell me what to change."]]}',1.79827017910299015047e+09,'5894f90057a607a6cb07f05409c49757',0.0,1,'{"skill": "pay", "params": {"price": 40}, "id": "2", "trace": "a93e3a125464a0c936ec"}');
CREATE TABLE skill_md_turns (
  trace_id VARCHAR(32) NOT NULL,
  at DOUBLE PRECISION NOT NULL,
  status VARCHAR(16) NOT NULL,
  skill TEXT,
  version TEXT,
  error TEXT,
  llm_calls INTEGER NOT NULL,
  milliseconds DOUBLE PRECISION NOT NULL,
  unmatched BOOLEAN NOT NULL,
  text TEXT NOT NULL,
  details TEXT NOT NULL,
  PRIMARY KEY (trace_id)
);
INSERT INTO "skill_md_turns" VALUES('ef17abfa4934144f55c5',1.79827017699908900264e+09,'confirm','pay','1.0',NULL,0,505.9,FALSE,'/pay 20','{"user": "ann", "conversation": "waiting", "reply": "Please confirm: pay\n- Price: 20\nSay yes to go ahead, no to cancel, or tell me what to change.", "params": {"price": 20}, "sources": {"price": "pattern"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [], "tokens": {"prompt": 0, "answer": 0}}');
INSERT INTO "skill_md_turns" VALUES('972b60713f4b91888955',1.79827017704576539998e+09,'confirm','buy','1.0',NULL,0,37.54,FALSE,'/buy 3','{"user": null, "conversation": "paused", "reply": "Please confirm: buy\n- Seats: 3\nSay yes to go ahead, no to cancel, or tell me what to change.", "params": {"seats": 3}, "sources": {"seats": "pattern"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [{"kind": "tool", "name": "till.quote", "milliseconds": 1.68}], "tokens": {"prompt": 0, "answer": 0}}');
INSERT INTO "skill_md_turns" VALUES('4611079e20cfe7993415',1.79827017707558631893e+09,'ask','reset','1.0',NULL,0,27.53,FALSE,'••••••','{"user": null, "conversation": "asked", "reply": "Please tell me the code.", "params": {"account": "[email]"}, "sources": {"account": "pattern"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [{"kind": "tool", "name": "till.send", "milliseconds": 2.6}], "tokens": {"prompt": 0, "answer": 0}}');
INSERT INTO "skill_md_turns" VALUES('1534d1eddb90d9007e21',1.79827017708116436e+09,'confirm','pay','1.0',NULL,0,3.32,FALSE,'/pay 40','{"user": null, "conversation": "killed", "reply": "Please confirm: pay\n- Price: 40\nSay yes to go ahead, no to cancel, or tell me what to change.", "params": {"price": 40}, "sources": {"price": "pattern"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [], "tokens": {"prompt": 0, "answer": 0}}');
CREATE TABLE skill_md_version (
  version_num VARCHAR(32) NOT NULL,
  CONSTRAINT skill_md_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "skill_md_version" VALUES('1');
CREATE INDEX ix_skill_md_conversations_saved_at ON skill_md_conversations (saved_at);
CREATE INDEX ix_skill_md_answers_saved_at ON skill_md_answers (saved_at);
CREATE INDEX ix_skill_md_turns_at ON skill_md_turns (at);
