-- Five users' turns, as the first release stored them. Never edit it.
CREATE TABLE skill_md_answers (
  "key" VARCHAR(64) NOT NULL,
  turn TEXT NOT NULL,
  saved_at DOUBLE PRECISION NOT NULL,
  PRIMARY KEY ("key")
);
INSERT INTO "skill_md_answers" VALUES('bc648883375538f44f30d7f06fb1cd675a5453776ccf8a0b4c57ca7eb3b72614','{"status":"confirm","reply":"Please confirm: pay\n- Price: 11\nSay yes to go ahead, no to stop, or tell me what to change.","skill":"pay","version":"1.0","params":{"price":11},"sources":{"price":"pattern"},"asking":null,"options":[],"output":null,"error":null,"transcript":null,"route":{"by":"user","confidence":null,"candidates":[]},"llm_calls":0,"trace_id":"60aedd9292314ccf608c"}',1.79855749431798315053e+09);
INSERT INTO "skill_md_answers" VALUES('5c485aa25d6deb67e3a9ace8f5fd9618b5aa2729fcc4fda926a6d7e9af315f03','{"status":"confirm","reply":"Please confirm: pay\n- Price: 21\nSay yes to go ahead, no to stop, or tell me what to change.","skill":"pay","version":"1.0","params":{"price":21},"sources":{"price":"pattern"},"asking":null,"options":[],"output":null,"error":null,"transcript":null,"route":{"by":"user","confidence":null,"candidates":[]},"llm_calls":0,"trace_id":"3c206e5909e19c584361"}',1.79855749433101868629e+09);
INSERT INTO "skill_md_answers" VALUES('d0a65650edf280c5ad31899d783c63d37728601ad7da1d4b5f81b5579f6f4980','{"status":"confirm","reply":"Please confirm: pay\n- Price: 31\nSay yes to go ahead, no to stop, or tell me what to change.","skill":"pay","version":"1.0","params":{"price":31},"sources":{"price":"pattern"},"asking":null,"options":[],"output":null,"error":null,"transcript":null,"route":{"by":"user","confidence":null,"candidates":[]},"llm_calls":0,"trace_id":"491b119f1d6a425de7de"}',1.79855749433898472787e+09);
INSERT INTO "skill_md_answers" VALUES('bc0bc58ca183b50b39f6ba5a94d97b2258a7b2175763bea20c003c30a75a6788','{"status":"confirm","reply":"Please confirm: pay\n- Price: 41\nSay yes to go ahead, no to stop, or tell me what to change.","skill":"pay","version":"1.0","params":{"price":41},"sources":{"price":"pattern"},"asking":null,"options":[],"output":null,"error":null,"transcript":null,"route":{"by":"user","confidence":null,"candidates":[]},"llm_calls":0,"trace_id":"2a834dbaa8dfc4f6b250"}',1.79855749434598541263e+09);
INSERT INTO "skill_md_answers" VALUES('0ad45d4e96a321186ca4812937b242b6aaf4f0dfb1e675f0ffe57bcb358afa43','{"status":"confirm","reply":"Please confirm: pay\n- Price: 51\nSay yes to go ahead, no to stop, or tell me what to change.","skill":"pay","version":"1.0","params":{"price":51},"sources":{"price":"pattern"},"asking":null,"options":[],"output":null,"error":null,"transcript":null,"route":{"by":"user","confidence":null,"candidates":[]},"llm_calls":0,"trace_id":"c54c2abcb901489f869d"}',1.79855749435399174694e+09);
INSERT INTO "skill_md_answers" VALUES('64096853d598d3072fbcc21e323073c020a549effebbb660f935761518bfced7','{"status":"done","reply":"quote: done.\n- price: 13","skill":"quote","version":"1.0","params":{"seats":13},"sources":{"seats":"user"},"asking":null,"options":[],"output":{"price":13},"error":null,"transcript":null,"route":{"by":"user","confidence":null,"candidates":[]},"llm_calls":0,"trace_id":"a9b367fbc30f8a421e2c"}',1.79855749442798042297e+09);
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
INSERT INTO "skill_md_conversations" VALUES('7bdfbc1e2e8424818eaec8ae52e3540de95a1e4fcab0e65f3fabfe4858ec81a0','{"tasks":[{"skill":"pay","digest":"e5036b671cbee1c5","origin":{"request":"","talk":[],"plan":null},"values":{"price":11},"sources":{"price":"pattern"},"candidates":{},"halves":{},"undecided":{},"doubted":[],"skipped":[],"asking":null,"demanded":null,"options":[],"shown":{"price":11},"misses":0,"refusals":0,"menus":{},"pause":null,"is_orphan":false}],"offer":null,"thread":null,"recent":{},"listed":[],"language":"en","history":[["user","/pay 11"],["assistant","Please confirm: pay\n- Price: 11\nSay yes to go ahead, no to stop, or tell me what to change."]]}',1.79855749431701755517e+09,NULL,0.0,0,NULL);
INSERT INTO "skill_md_conversations" VALUES('ab8a5f29d18ebfbcf355f8c340fb86c7ae4ff8eda2aea517727f1f86cb9fd4d0','{"tasks":[{"skill":"pay","digest":"e5036b671cbee1c5","origin":{"request":"","talk":[],"plan":null},"values":{"price":21},"sources":{"price":"pattern"},"candidates":{},"halves":{},"undecided":{},"doubted":[],"skipped":[],"asking":null,"demanded":null,"options":[],"shown":{"price":21},"misses":0,"refusals":0,"menus":{},"pause":null,"is_orphan":false}],"offer":null,"thread":null,"recent":{},"listed":[],"language":"en","history":[["user","/pay 21"],["assistant","Please confirm: pay\n- Price: 21\nSay yes to go ahead, no to stop, or tell me what to change."]]}',1.79855749433101868629e+09,NULL,0.0,0,NULL);
INSERT INTO "skill_md_conversations" VALUES('1bd9703c86d6da6606b74d1ea9b580bf9c20af4ead9687546d42ba0bbd641c63','{"tasks":[{"skill":"pay","digest":"e5036b671cbee1c5","origin":{"request":"","talk":[],"plan":null},"values":{"price":31},"sources":{"price":"pattern"},"candidates":{},"halves":{},"undecided":{},"doubted":[],"skipped":[],"asking":null,"demanded":null,"options":[],"shown":{"price":31},"misses":0,"refusals":0,"menus":{},"pause":null,"is_orphan":false}],"offer":null,"thread":null,"recent":{},"listed":[],"language":"en","history":[["user","/pay 31"],["assistant","Please confirm: pay\n- Price: 31\nSay yes to go ahead, no to stop, or tell me what to change."]]}',1.79855749433898472787e+09,NULL,0.0,0,NULL);
INSERT INTO "skill_md_conversations" VALUES('dae7eb8400d05f5f76ef1d2683a77bdec6ff93d3467081b836030fdd2d4e8ce3','{"tasks":[{"skill":"pay","digest":"e5036b671cbee1c5","origin":{"request":"","talk":[],"plan":null},"values":{"price":41},"sources":{"price":"pattern"},"candidates":{},"halves":{},"undecided":{},"doubted":[],"skipped":[],"asking":null,"demanded":null,"options":[],"shown":{"price":41},"misses":0,"refusals":0,"menus":{},"pause":null,"is_orphan":false}],"offer":null,"thread":null,"recent":{},"listed":[],"language":"en","history":[["user","/pay 41"],["assistant","Please confirm: pay\n- Price: 41\nSay yes to go ahead, no to stop, or tell me what to change."]]}',1.79855749434598541263e+09,NULL,0.0,0,NULL);
INSERT INTO "skill_md_conversations" VALUES('7fb2572dee3bbb3b4d98b0cd45a711c73d19df5438ee51bd99258ab2e7860025','{"tasks":[{"skill":"pay","digest":"e5036b671cbee1c5","origin":{"request":"","talk":[],"plan":null},"values":{"price":51},"sources":{"price":"pattern"},"candidates":{},"halves":{},"undecided":{},"doubted":[],"skipped":[],"asking":null,"demanded":null,"options":[],"shown":{"price":51},"misses":0,"refusals":0,"menus":{},"pause":null,"is_orphan":false}],"offer":null,"thread":null,"recent":{},"listed":[],"language":"en","history":[["user","/pay 51"],["assistant","Please confirm: pay\n- Price: 51\nSay yes to go ahead, no to stop, or tell me what to change."]]}',1.79855749435399174694e+09,NULL,0.0,0,NULL);
INSERT INTO "skill_md_conversations" VALUES('a13b52c7d7f7318da157dd283dc10ed0e4776d6952a7e2116caa51d53d411490','{"tasks":[],"offer":null,"thread":null,"recent":{"seats":12,"price":12},"listed":[],"language":"en","history":[["user","/quote 12"],["assistant","quote: done.\n- price: 12"]]}',1.79855749441301369668e+09,NULL,0.0,0,NULL);
INSERT INTO "skill_md_conversations" VALUES('afea891765ec1ffcabed1954517b172dbafe8e55d7286aaf3d50c6b1748d6fd3','{"tasks":[],"offer":null,"thread":null,"recent":{},"listed":[],"language":null,"history":[]}',1.79855749442701482775e+09,NULL,0.0,0,NULL);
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
INSERT INTO "skill_md_turns" VALUES('60aedd9292314ccf608c',1.79855749431664657589e+09,'confirm','pay','1.0',NULL,0,867.99,FALSE,'/pay 11','{"user": "ann", "conversation": "c1", "reply": "Please confirm: pay\n- Price: 11\nSay yes to go ahead, no to stop, or tell me what to change.", "params": {"price": 11}, "sources": {"price": "pattern"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [], "tokens": {"prompt": 0, "answer": 0}}');
INSERT INTO "skill_md_turns" VALUES('3c206e5909e19c584361',1.79855749432956957822e+09,'confirm','pay','1.0',NULL,0,4.38,FALSE,'/pay 21','{"user": "Ann", "conversation": "c1", "reply": "Please confirm: pay\n- Price: 21\nSay yes to go ahead, no to stop, or tell me what to change.", "params": {"price": 21}, "sources": {"price": "pattern"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [], "tokens": {"prompt": 0, "answer": 0}}');
INSERT INTO "skill_md_turns" VALUES('491b119f1d6a425de7de',1.79855749433859252932e+09,'confirm','pay','1.0',NULL,0,3.8,FALSE,'/pay 31','{"user": "[email]", "conversation": "c1", "reply": "Please confirm: pay\n- Price: 31\nSay yes to go ahead, no to stop, or tell me what to change.", "params": {"price": 31}, "sources": {"price": "pattern"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [], "tokens": {"prompt": 0, "answer": 0}}');
INSERT INTO "skill_md_turns" VALUES('2a834dbaa8dfc4f6b250',1.79855749434490942957e+09,'confirm','pay','1.0',NULL,0,1.55,FALSE,'/pay 41','{"user": "[email]", "conversation": "c1", "reply": "Please confirm: pay\n- Price: 41\nSay yes to go ahead, no to stop, or tell me what to change.", "params": {"price": 41}, "sources": {"price": "pattern"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [], "tokens": {"prompt": 0, "answer": 0}}');
INSERT INTO "skill_md_turns" VALUES('c54c2abcb901489f869d',1.7985574943541011811e+09,'confirm','pay','1.0',NULL,0,6.31,FALSE,'/pay 51','{"user": "[phone]", "conversation": "[phone]", "reply": "Please confirm: pay\n- Price: 51\nSay yes to go ahead, no to stop, or tell me what to change.", "params": {"price": 51}, "sources": {"price": "pattern"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [], "tokens": {"prompt": 0, "answer": 0}}');
INSERT INTO "skill_md_turns" VALUES('0c2880b7d0eb737935bd',1798557494.40823,'done','quote','1.0',NULL,0,52.03,FALSE,'/quote 12','{"user": "ann", "conversation": "default", "reply": "quote: done.\n- price: 12", "params": {"seats": 12}, "sources": {"seats": "pattern"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [{"kind": "tool", "name": "till.quote", "milliseconds": 1.54}], "tokens": {"prompt": 0, "answer": 0}}');
INSERT INTO "skill_md_turns" VALUES('a9b367fbc30f8a421e2c',1.79855749442714619632e+09,'done','quote','1.0',NULL,0,11.98,FALSE,'','{"user": "ann", "conversation": null, "reply": "quote: done.\n- price: 13", "params": {"seats": 13}, "sources": {"seats": "user"}, "route": {"by": "user", "confidence": null, "candidates": []}, "calls": [{"kind": "tool", "name": "till.quote", "milliseconds": 3.99}], "tokens": {"prompt": 0, "answer": 0}}');
CREATE TABLE skill_md_version (
  version_num VARCHAR(32) NOT NULL,
  CONSTRAINT skill_md_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "skill_md_version" VALUES('1');
CREATE INDEX ix_skill_md_conversations_saved_at ON skill_md_conversations (saved_at);
CREATE INDEX ix_skill_md_answers_saved_at ON skill_md_answers (saved_at);
CREATE INDEX ix_skill_md_turns_at ON skill_md_turns (at);
