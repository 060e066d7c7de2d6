senter_notebook: 1
owners:
- id: 1
  created_at: 2026-04-18 20:26:40+00:00
  user: ''
  name: null
- id: 2
  created_at: 2026-05-28 20:26:40+00:00
  user: ''
  name: Bo's laptop
owner_keys:
- id: 1
  owner_id: 1
  key: 660129110b8373e3b903c6c64fc6e497f2c16fc4a7108dc19212f4bb99a6d959
- id: 2
  owner_id: 2
  key: 9d141a3f60d7fc7de08c316fea28595e619fb8e67d704429c49ee64cf8f27eb3
sessions:
- id: 1
  owner_id: 1
  family_id: 1
  forked_at: null
  apart: false
  created_at: 2026-04-18 20:26:40+00:00
  last_touched: 2026-04-18 20:26:40+00:00
  task: We agreed to paint the boathouse green
  task_status: in_progress
  pending: []
  summary: 'user: We agreed to paint the boathouse green'
  summarised_to: null
  head_id: 2
  head_depth: 2
  head_pair: a10ca64d3bb98937e747be0ace563247
  passage_count: 2
  off_record: null
- id: 2
  owner_id: 1
  family_id: 2
  forked_at: null
  apart: false
  created_at: 2026-05-28 20:26:37+00:00
  last_touched: 2026-05-28 20:26:37+00:00
  task: I live in Ghent
  task_status: in_progress
  pending: []
  summary: 'user: I live in Ghent'
  summarised_to: null
  head_id: 4
  head_depth: 2
  head_pair: 458305640612748363c73e029afd732b
  passage_count: 2
  off_record: null
- id: 3
  owner_id: 1
  family_id: 3
  forked_at: null
  apart: false
  created_at: 2026-05-28 20:26:38+00:00
  last_touched: 2026-05-28 20:26:38+00:00
  task: Actually, I live in Leuven
  task_status: in_progress
  pending: []
  summary: 'user: Actually, I live in Leuven'
  summarised_to: null
  head_id: 6
  head_depth: 2
  head_pair: fdcee1df58c13d8a4ecf6d8c31af9bf4
  passage_count: 2
  off_record: null
- id: 4
  owner_id: 1
  family_id: 4
  forked_at: null
  apart: false
  created_at: 2026-05-28 20:26:39+00:00
  last_touched: 2026-05-28 20:26:39+00:00
  task: ''
  task_status: in_progress
  pending: []
  summary: ''
  summarised_to: null
  head_id: 8
  head_depth: 2
  head_pair: 344081cf001ca84f63be351c4e11608a
  passage_count: 2
  off_record: null
- id: 5
  owner_id: 2
  family_id: 5
  forked_at: null
  apart: false
  created_at: 2026-05-28 20:26:40+00:00
  last_touched: 2026-05-28 20:26:40+00:00
  task: I keep bees
  task_status: in_progress
  pending: []
  summary: 'user: I keep bees'
  summarised_to: null
  head_id: 10
  head_depth: 2
  head_pair: 6c14d4f73d3737845482ff05522ebec4
  passage_count: 2
  off_record: null
- id: 6
  owner_id: 2
  family_id: 6
  forked_at: null
  apart: false
  created_at: 2026-05-28 20:26:40+00:00
  last_touched: 2026-05-28 20:26:40+00:00
  task: I keep bees, as I said
  task_status: in_progress
  pending: []
  summary: 'user: I keep bees, as I said'
  summarised_to: null
  head_id: 12
  head_depth: 2
  head_pair: 134e4ab24e6ff89aa9f49ab5d2ddf553
  passage_count: 2
  off_record: null
- id: 7
  owner_id: 1
  family_id: 7
  forked_at: null
  apart: false
  created_at: 2026-05-28 20:26:40+00:00
  last_touched: 2026-05-28 20:26:40+00:00
  task: Help me plan the spring fair
  task_status: in_progress
  pending: []
  summary: |-
    user: Help me plan the spring fair
    user: Which marquee suits the café stall?
  summarised_to: null
  head_id: 17
  head_depth: 4
  head_pair: 2942022ee945de77c7b1d7a6d73e2d0a
  passage_count: 4
  off_record: null
- id: 8
  owner_id: 1
  family_id: 7
  forked_at: 15
  apart: false
  created_at: 2026-05-28 20:26:41+00:00
  last_touched: 2026-05-28 20:26:41+00:00
  task: Help me plan the spring fair
  task_status: in_progress
  pending: []
  summary: 'user: Which tent suits the book stall?'
  summarised_to: null
  head_id: 19
  head_depth: 4
  head_pair: 8ec863980a1d9fd2e3f059b0b7efafa3
  passage_count: 2
  off_record: null
moments:
- id: 1
  owner_id: 1
  session_id: 1
  parent_id: null
  time: 2026-04-18 20:26:40+00:00
  role: user
  origin: person
  text: We agreed to paint the boathouse green
  content_hash: 458158f3f7e3ed0dedbb53fb0a8a1cca
  multimodal_summary: ''
  concepts:
  - boathouse
  - agreed
  - paint
  - green
  importance: 0.6
  folded_into: 13
  speaker: null
- id: 2
  owner_id: 1
  session_id: 1
  parent_id: 1
  time: 2026-04-18 20:26:40+00:00
  role: assistant
  origin: upstream
  text: Noted.
  content_hash: 51eca6737f07fe6e82f961070625bcd3
  multimodal_summary: ''
  concepts:
  - noted
  importance: 0.1
  folded_into: 13
  speaker: null
- id: 3
  owner_id: 1
  session_id: 2
  parent_id: null
  time: 2026-05-28 20:26:37+00:00
  role: user
  origin: person
  text: I live in Ghent
  content_hash: ca81bc382d8e79a7cfe25dd4b2afc849
  multimodal_summary: ''
  concepts:
  - ghent
  - live
  importance: 0.45
  folded_into: null
  speaker: null
- id: 4
  owner_id: 1
  session_id: 2
  parent_id: 3
  time: 2026-05-28 20:26:37+00:00
  role: assistant
  origin: upstream
  text: Nice.
  content_hash: c2fe2ee3cbf6fd02f01f13ff5fac87ed
  multimodal_summary: ''
  concepts:
  - nice
  importance: 0.1
  folded_into: null
  speaker: null
- id: 5
  owner_id: 1
  session_id: 3
  parent_id: null
  time: 2026-05-28 20:26:38+00:00
  role: user
  origin: person
  text: Actually, I live in Leuven
  content_hash: 99aa790d8507442e118f03640a46b9b2
  multimodal_summary: ''
  concepts:
  - actually
  - leuven
  - live
  importance: 0.45
  folded_into: null
  speaker: null
- id: 6
  owner_id: 1
  session_id: 3
  parent_id: 5
  time: 2026-05-28 20:26:38+00:00
  role: assistant
  origin: upstream
  text: Noted.
  content_hash: 51eca6737f07fe6e82f961070625bcd3
  multimodal_summary: ''
  concepts:
  - noted
  importance: 0.1
  folded_into: null
  speaker: null
- id: 7
  owner_id: 1
  session_id: 4
  parent_id: null
  time: 2026-05-28 20:26:39+00:00
  role: user
  origin: person
  text: '[forgotten]'
  content_hash: 168996e48eb4789628afa0c832226bbc
  multimodal_summary: ''
  concepts: []
  importance: 0.6
  folded_into: null
  speaker: null
- id: 8
  owner_id: 1
  session_id: 4
  parent_id: 7
  time: 2026-05-28 20:26:39+00:00
  role: assistant
  origin: upstream
  text: Noted.
  content_hash: 51eca6737f07fe6e82f961070625bcd3
  multimodal_summary: ''
  concepts:
  - noted
  importance: 0.1
  folded_into: null
  speaker: null
- id: 9
  owner_id: 2
  session_id: 5
  parent_id: null
  time: 2026-05-28 20:26:40+00:00
  role: user
  origin: person
  text: I keep bees
  content_hash: 4537c940ed9da5e275d67f0536b40485
  multimodal_summary: ''
  concepts:
  - keep
  - bees
  importance: 0.3
  folded_into: null
  speaker: null
- id: 10
  owner_id: 2
  session_id: 5
  parent_id: 9
  time: 2026-05-28 20:26:40+00:00
  role: assistant
  origin: upstream
  text: Good.
  content_hash: 76d780c819ba5189ce7c1b1b93c044ba
  multimodal_summary: ''
  concepts:
  - good
  importance: 0.1
  folded_into: null
  speaker: null
- id: 11
  owner_id: 2
  session_id: 6
  parent_id: null
  time: 2026-05-28 20:26:40+00:00
  role: user
  origin: person
  text: I keep bees, as I said
  content_hash: 60aacea88fd3eda50af3011058d26da3
  multimodal_summary: ''
  concepts:
  - keep
  - bees
  - said
  importance: 0.3
  folded_into: null
  speaker: null
- id: 12
  owner_id: 2
  session_id: 6
  parent_id: 11
  time: 2026-05-28 20:26:40+00:00
  role: assistant
  origin: upstream
  text: Yes.
  content_hash: 85cf12c7a367684297a6c3d9c6c8b832
  multimodal_summary: ''
  concepts: []
  importance: 0.1
  folded_into: null
  speaker: null
- id: 13
  owner_id: 1
  session_id: null
  parent_id: null
  time: 2026-04-13 00:00:00+00:00
  role: summary
  origin: week
  text: |-
    Week of 13 April 2026
    user: We agreed to paint the boathouse green
  content_hash: ''
  multimodal_summary: ''
  concepts:
  - boathouse
  - agreed
  - april
  - paint
  - green
  - week
  importance: 0.5
  folded_into: null
  speaker: null
- id: 14
  owner_id: 1
  session_id: 7
  parent_id: null
  time: 2026-05-28 20:26:40+00:00
  role: user
  origin: person
  text: Help me plan the spring fair
  content_hash: 94bbb0a4e62d25a73d8badc143a534a6
  multimodal_summary: ''
  concepts:
  - spring
  - help
  - plan
  - fair
  importance: 0.3
  folded_into: null
  speaker: null
- id: 15
  owner_id: 1
  session_id: 7
  parent_id: 14
  time: 2026-05-28 20:26:40+00:00
  role: assistant
  origin: upstream
  text: Gladly.
  content_hash: 282cc54008dc546e9ad14b403194af8c
  multimodal_summary: ''
  concepts:
  - gladly
  importance: 0.1
  folded_into: null
  speaker: null
- id: 16
  owner_id: 1
  session_id: 7
  parent_id: 15
  time: 2026-05-28 20:26:40+00:00
  role: user
  origin: person
  text: Which marquee suits the café stall?
  content_hash: f909beeca9e03b349e075ccfab09e8b6
  multimodal_summary: ''
  concepts:
  - marquee
  - suits
  - stall
  - café
  importance: 0.3
  folded_into: null
  speaker: null
- id: 17
  owner_id: 1
  session_id: 7
  parent_id: 16
  time: 2026-05-28 20:26:40+00:00
  role: assistant
  origin: upstream
  text: The striped one. 🎪
  content_hash: 7953981dd462f7fe3b8885df1d934712
  multimodal_summary: ''
  concepts:
  - striped
  importance: 0.1
  folded_into: null
  speaker: null
- id: 18
  owner_id: 1
  session_id: 8
  parent_id: 15
  time: 2026-05-28 20:26:41+00:00
  role: user
  origin: person
  text: Which tent suits the book stall?
  content_hash: 34484cc33617b80d5ee0b3b027e7b68f
  multimodal_summary: ''
  concepts:
  - suits
  - stall
  - tent
  - book
  importance: 0.3
  folded_into: null
  speaker: null
- id: 19
  owner_id: 1
  session_id: 8
  parent_id: 18
  time: 2026-05-28 20:26:41+00:00
  role: assistant
  origin: upstream
  text: A small one.
  content_hash: 5b6b29592b305967174b6f023c9f5b7a
  multimodal_summary: ''
  concepts:
  - small
  importance: 0.1
  folded_into: null
  speaker: null
links:
- id: 1
  owner_id: 1
  digest: da4a262c139b2aca7827e435aeef1113
  moment_id: 1
- id: 2
  owner_id: 1
  digest: 5c062b4181117ae9666f78e1f3f8f5c9
  moment_id: 2
- id: 3
  owner_id: 1
  digest: 465dc9e60e3440cf243595ec2ec9bbae
  moment_id: 3
- id: 4
  owner_id: 1
  digest: 071a2708372dc5a06e530cfc175522f6
  moment_id: 4
- id: 5
  owner_id: 1
  digest: 33c7a8bb0d2bd4cecd0c71c188579e9b
  moment_id: 5
- id: 6
  owner_id: 1
  digest: c4f7d2e4ffa08f0945d0864ede38b14c
  moment_id: 6
- id: 7
  owner_id: 1
  digest: e1063f31f22d895c1ebffb57475ab3d0
  moment_id: 7
- id: 8
  owner_id: 1
  digest: d9c694984ed738aa16b68cbaba726ffd
  moment_id: 8
- id: 9
  owner_id: 2
  digest: ea05a3d7667831af1cdd858a604ff790
  moment_id: 9
- id: 10
  owner_id: 2
  digest: 9bd141ea2d11505fe9b062fd6ce0d04a
  moment_id: 10
- id: 11
  owner_id: 2
  digest: 95b698824f299f74e1db72ebc7594cca
  moment_id: 11
- id: 12
  owner_id: 2
  digest: 6245d3f2c976c186e7f4bbfe14e4829f
  moment_id: 12
- id: 13
  owner_id: 1
  digest: f19a29ef8fb34b0b30f24a656f1bdf96
  moment_id: 14
- id: 14
  owner_id: 1
  digest: e6c380a4e1aa72fb025b806fc770f457
  moment_id: 15
- id: 15
  owner_id: 1
  digest: 76cce64de4e6a3151cf286157ec935db
  moment_id: 16
- id: 16
  owner_id: 1
  digest: 707cdeb32af7f3802e920ca1deb9ddef
  moment_id: 17
- id: 17
  owner_id: 1
  digest: c9d733a2a9d4ae246b4151506d7198fa
  moment_id: 18
- id: 18
  owner_id: 1
  digest: 9703132987745e19ee4f0b86cc1f65ba
  moment_id: 19
decisions:
- id: 1
  owner_id: 1
  moment_id: 17
  turn: 2
  what: Which marquee suits the café stall?
  result: Take the striped marquee.
escalations:
- id: 1
  owner_id: 1
  moment_id: 17
  when: 2026-05-28 20:26:40+00:00
  to: m
  reason: advice
  topics:
  - marquee
  - suits
  - stall
  - café
  notebook_at_handoff_kb: 2.0
  response_summary: The striped one. 🎪
facts:
- id: 1
  owner_id: 1
  created_at: 2026-05-28 20:26:37+00:00
  text: I live in Ghent
  kind: note
  origin: learned
  subject: ''
  moment_id: 3
  replaced_by: 2
  topic: place
  is_change: null
  asked: null
  speaker: null
  review: null
  pin: null
  cited: null
- id: 2
  owner_id: 1
  created_at: 2026-05-28 20:26:38+00:00
  text: I live in Leuven
  kind: note
  origin: learned
  subject: ''
  moment_id: 5
  replaced_by: null
  topic: place
  is_change: true
  asked: Where do you live?
  speaker: null
  review: confirmed
  pin: pinned
  cited: null
- id: 3
  owner_id: 2
  created_at: 2026-05-28 20:26:40+00:00
  text: I keep bees
  kind: preference
  origin: taught
  subject: ''
  moment_id: 9
  replaced_by: null
  topic: null
  is_change: null
  asked: null
  speaker: null
  review: null
  pin: null
  cited: null
forgotten:
- id: 1
  owner_id: 1
  word_hashes:
  - 802b90
  - 8bca6d
  - self
sources:
- id: 1
  owner_id: 2
  fact_id: 3
  moment_id: null
  from_fact: null
  from_moment: 11
