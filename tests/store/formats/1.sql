-- A store as revision 1 wrote it, in SQL that both databases take. Never edit it: a new revision adds a file.
CREATE TABLE skill_md_answers (
  "key" VARCHAR(64) NOT NULL,
  turn TEXT NOT NULL,
  saved_at DOUBLE PRECISION NOT NULL,
  PRIMARY KEY ("key")
);
INSERT INTO "skill_md_answers" VALUES('7e4d3ea7507087b9e5e558314d1a018a1958ea82826e9259f4a9c8510a816dee','{"status":"confirm","reply":"Please confirm: pay\n- Price: 20\nSay yes to go ahead, no to stop, or tell me what to change.","skill":"pay","version":"1.0","params":{"price":20},"sources":{"price":"pattern"},"asking":null,"options":[],"output":null,"error":null,"transcript":null,"route":{"by":"user","confidence":null,"candidates":[]},"llm_calls":0,"trace_id":"3a449a87cba3ae7f0def"}',1.79852605368200087546e+09);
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
INSERT INTO "skill_md_conversations" VALUES('19fa5d394be976c54a077bded5fb2744d14b45d9f243a6cf2bf3c8a295c54467','{"tasks":[{"skill":"pay","digest":"e5036b671cbee1c5","origin":{"request":"","talk":[],"plan":null},"values":{"price":20},"sources":{"price":"pattern"},"candidates":{},"halves":{},"undecided":{},"doubted":[],"skipped":[],"asking":null,"demanded":null,"options":[],"shown":{"price":20},"misses":0,"refusals":0,"menus":{},"pause":null,"is_orphan":false}],"offer":null,"thread":null,"recent":{},"listed":[],"language":"en","history":[["user","/pay 20"],["assistant","Please confirm: pay\n- Price: 20\nSay yes to go ahead, no to stop, or tell me what to change."]]}',1.79852605368099498746e+09,NULL,0.0,0,NULL);
INSERT INTO "skill_md_conversations" VALUES('728055dcdbc2ce1e5239f565bd016f4423df6af1c094bf3658c1c4808b587fdf','{"tasks":[{"skill":"buy","digest":"55f2c673044a831de3b0c44298fc1c14","origin":{"request":"","talk":[],"plan":null},"values":{"seats":3},"sources":{"seats":"pattern"},"candidates":{},"halves":{},"undecided":{},"doubted":[],"skipped":[],"asking":null,"demanded":null,"options":[],"shown":{"seats":3},"misses":0,"refusals":0,"menus":{},"pause":{"step":1,"asking":null,"worded":true,"values":{"seats":3},"used":["seats"],"agreed":null,"fields":{"price":30},"by_step":{"offer":{"price":30}},"done":["offer"],"wrote":false,"talk":[],"proposed":null,"proposal":null},"is_orphan":false}],"offer":null,"thread":null,"recent":{},"listed":[],"language":"en","history":[["user","/buy 3"],["assistant","Please confirm: buy\n- Seats: 3\nSay yes to go ahead, no to stop, or tell me what to change."]]}',1.79852605374898910518e+09,NULL,0.0,0,NULL);
INSERT INTO "skill_md_conversations" VALUES('f2234541a6fe704f0eb4c05345832b260223a14db87b1b5ce239e9c40bd0d0b3','{"tasks":[{"skill":"reset","digest":"aac5db2efc568d8ae3b0c44298fc1c14","origin":{"request":"","talk":[],"plan":null},"values":{"account":"ann@example.com"},"sources":{"account":"pattern"},"candidates":{},"halves":{},"undecided":{},"doubted":[],"skipped":[],"asking":"code","demanded":null,"options":[],"shown":null,"misses":0,"refusals":0,"menus":{},"pause":{"step":1,"asking":"code","worded":false,"values":{"account":"ann@example.com"},"used":["account"],"agreed":null,"fields":{},"by_step":{"mail":{}},"done":["mail"],"wrote":true,"talk":[],"proposed":null,"proposal":null},"is_orphan":false}],"offer":null,"thread":null,"recent":{},"listed":[],"language":"en","history":[["user","••••••"],["assistant","Please tell me the code."]]}',1.79852605378000879286e+09,NULL,0.0,0,NULL);
INSERT INTO "skill_md_conversations" VALUES('5316b9b8de6bc538fd1224fc50b4ef225cbe1461d8127a5e2166a9ddfbd03362','{"tasks":[{"skill":"quote","digest":"9fcd6a08e0490474","origin":{"request":"","talk":[],"plan":null},"values":{},"sources":{},"candidates":{},"halves":{},"undecided":{},"doubted":[],"skipped":[],"asking":"seats","demanded":null,"options":[],"shown":null,"misses":0,"refusals":0,"menus":{},"pause":null,"is_orphan":false}],"offer":null,"thread":null,"recent":{},"listed":[],"language":"en","history":[["user","/quote"],["assistant","Please tell me the seats."]]}',1.79852605378801536561e+09,NULL,0.0,0,NULL);
INSERT INTO "skill_md_conversations" VALUES('d38db6c622411b6e67bec4885bc2da6a88016ee3b931dd56e90c998a8d9325be','{"tasks":[{"skill":"reset","digest":"aac5db2efc568d8ae3b0c44298fc1c14","origin":{"request":"","talk":[],"plan":null},"values":{"code":"518206"},"sources":{"code":"pattern"},"candidates":{},"halves":{},"undecided":{},"doubted":[],"skipped":[],"asking":"account","demanded":null,"options":[],"shown":null,"misses":0,"refusals":0,"menus":{},"pause":null,"is_orphan":false}],"offer":null,"thread":null,"recent":{},"listed":[],"language":"en","history":[["user","••••••"],["assistant","Please tell me the account."]]}',1.79852605380499362946e+09,NULL,0.0,0,NULL);
INSERT INTO "skill_md_conversations" VALUES('e72dfea4960df66699c37da65963760eb46dc41a419af49cfbc54ab0a00c9a90','{"tasks":[],"offer":null,"thread":null,"recent":{},"listed":[],"language":"en","history":[["user","/pay 40"],["assistant","Please confirm: pay\n- Price: 40\nSay yes to go ahead, no to stop, or tell me what to change."]]}',1.79852605386799859997e+09,'182e6305b093fd57027e9afb3dd0f17d',1.79852605986799860002e+09,1,'{"skill": "pay", "params": {"price": 40}, "id": null, "trace": "c999ee953aa3cb5e53b8"}');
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
INSERT INTO "skill_md_turns" VALUES('3a449a87cba3ae7f0def',1.79852605367341089248e+09,'confirm','pay','1.0',NULL,0,739.47,FALSE,'/pay 20','{"user": "ann", "conversation": "waiting", "reply": "Please confirm: pay\n- Price: 20\nSay yes to go ahead, no to stop, or tell me what to change.", "params": {"price": 20}, "sources": {"price": "pattern"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [], "tokens": {"prompt": 0, "answer": 0}}');
INSERT INTO "skill_md_turns" VALUES('3c549394daef7a8c931b',1.79852605374850893016e+09,'confirm','buy','1.0',NULL,0,59.32,FALSE,'/buy 3','{"user": null, "conversation": "paused", "reply": "Please confirm: buy\n- Seats: 3\nSay yes to go ahead, no to stop, or tell me what to change.", "params": {"seats": 3}, "sources": {"seats": "pattern"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [{"kind": "tool", "name": "till.quote", "milliseconds": 6.05}], "tokens": {"prompt": 0, "answer": 0}}');
INSERT INTO "skill_md_turns" VALUES('99157f6d041b277be32f',1.79852605377523016932e+09,'ask','reset','1.0',NULL,0,24.82,FALSE,'••••••','{"user": null, "conversation": "asked", "reply": "Please tell me the code.", "params": {"account": "[email]"}, "sources": {"account": "pattern"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [{"kind": "tool", "name": "till.send", "milliseconds": 0.96}], "tokens": {"prompt": 0, "answer": 0}}');
INSERT INTO "skill_md_turns" VALUES('11d046e055593dfbb86b',1.79852605378560876847e+09,'ask','quote','1.0',NULL,0,4.3,FALSE,'/quote','{"user": null, "conversation": "question", "reply": "Please tell me the seats.", "params": {}, "sources": {}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [], "tokens": {"prompt": 0, "answer": 0}}');
INSERT INTO "skill_md_turns" VALUES('4dcb5215e9a4448161ee',1.79852605380476903915e+09,'ask','reset','1.0',NULL,0,14.02,FALSE,'••••••','{"user": null, "conversation": "secret", "reply": "Please tell me the account.", "params": {"code": "\u2022\u2022\u2022\u2022\u2022\u2022"}, "sources": {"code": "pattern"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [], "tokens": {"prompt": 0, "answer": 0}}');
INSERT INTO "skill_md_turns" VALUES('465bc65c3ae5f6541881',1.79852605381979346278e+09,'confirm','pay','1.0',NULL,0,7.85,FALSE,'/pay 40','{"user": null, "conversation": "killed", "reply": "Please confirm: pay\n- Price: 40\nSay yes to go ahead, no to stop, or tell me what to change.", "params": {"price": 40}, "sources": {"price": "pattern"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [], "tokens": {"prompt": 0, "answer": 0}}');
CREATE TABLE skill_md_version (
  version_num VARCHAR(32) NOT NULL,
  CONSTRAINT skill_md_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "skill_md_version" VALUES('1');
CREATE INDEX ix_skill_md_conversations_saved_at ON skill_md_conversations (saved_at);
CREATE INDEX ix_skill_md_answers_saved_at ON skill_md_answers (saved_at);
CREATE INDEX ix_skill_md_turns_at ON skill_md_turns (at);
