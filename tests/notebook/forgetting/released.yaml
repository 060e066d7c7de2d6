senter_notebook: 1
owners:
- id: 1
  created_at: 2026-12-29 05:42:12.544000+00:00
  user: ''
owner_keys:
- id: 1
  owner_id: 1
  key: 9de0740ffd11cbabf9f6db2b87195b26b77d00fb1373cc3a8aa79bac8931ca93
sessions:
- id: 1
  owner_id: 1
  family_id: 1
  forked_at: null
  apart: false
  created_at: 2026-12-29 05:42:12.544000+00:00
  last_touched: 2026-12-29 05:42:12.544000+00:00
  task: I take Prozac. Is coffee okay with it?
  task_status: in_progress
  pending: []
  summary: 'user: I take Prozac.'
  summarised_to: null
  head_id: 2
  head_depth: 2
  head_pair: 2a9226b066ec1fa5aceef732c114937c
  passage_count: 2
- id: 2
  owner_id: 1
  family_id: 2
  forked_at: null
  apart: false
  created_at: 2026-12-29 05:42:12.759000+00:00
  last_touched: 2026-12-29 05:42:12.759000+00:00
  task: What did I say I take?
  task_status: in_progress
  pending: []
  summary: 'user: What did I say I take?'
  summarised_to: null
  head_id: 4
  head_depth: 2
  head_pair: 54e65e3e6185fe1ec111ce8fc3e9ea13
  passage_count: 1
- id: 3
  owner_id: 1
  family_id: 3
  forked_at: null
  apart: false
  created_at: 2026-12-29 05:42:12.902000+00:00
  last_touched: 2026-12-29 05:42:13.177000+00:00
  task: Remember that my locker number is 7214
  task_status: in_progress
  pending: []
  summary: |-
    user: Remember that my locker number is 7214
    user: Remember that my dog is called Biscuit
  summarised_to: null
  head_id: 10
  head_depth: 6
  head_pair: 872fb05ecd58f1e2537490e432f6b9dd
  passage_count: 3
- id: 4
  owner_id: 1
  family_id: 4
  forked_at: null
  apart: false
  created_at: 2026-12-29 05:42:13.235000+00:00
  last_touched: 2026-12-29 05:42:13.235000+00:00
  task: Suggest a birthday treat for my dog
  task_status: in_progress
  pending: []
  summary: 'user: Suggest a birthday treat for my dog'
  summarised_to: null
  head_id: 12
  head_depth: 2
  head_pair: bdcb23447ef8a7e482d1e1c41d602b55
  passage_count: 2
moments:
- id: 1
  owner_id: 1
  session_id: 1
  parent_id: null
  time: 2026-12-29 05:42:12.544000+00:00
  role: user
  origin: person
  text: I take Prozac. Is coffee okay with it?
  content_hash: 8a89527e5f55d395b9fe513ed926d3eb
  multimodal_summary: ''
  concepts:
  - prozac
  - coffee
  - take
  importance: 0.45
  folded_into: null
- id: 2
  owner_id: 1
  session_id: 1
  parent_id: 1
  time: 2026-12-29 05:42:12.544000+00:00
  role: assistant
  origin: upstream
  text: Noted.
  content_hash: 51eca6737f07fe6e82f961070625bcd3
  multimodal_summary: ''
  concepts:
  - noted
  importance: 0.1
  folded_into: null
- id: 3
  owner_id: 1
  session_id: 2
  parent_id: null
  time: 2026-12-29 05:42:12.759000+00:00
  role: user
  origin: person
  text: What did I say I take?
  content_hash: cb5847cfea40ea5f30f02e7f73ec8fed
  multimodal_summary: ''
  concepts:
  - take
  - say
  importance: 0.3
  folded_into: null
- id: 4
  owner_id: 1
  session_id: 2
  parent_id: 3
  time: 2026-12-29 05:42:12.759000+00:00
  role: assistant
  origin: local
  text: 'On 29 December 2026 you said: “I take Prozac.”'
  content_hash: 1a5dece5b3e16ef9b8f238a111ad57f7
  multimodal_summary: ''
  concepts:
  - december
  - prozac
  - '2026'
  - said
  - take
  importance: 0.1
  folded_into: null
- id: 5
  owner_id: 1
  session_id: 3
  parent_id: null
  time: 2026-12-29 05:42:12.902000+00:00
  role: user
  origin: person
  text: Remember that my locker number is 7214
  content_hash: 5b1aeec1e565338f97a62707ac0ae484
  multimodal_summary: ''
  concepts:
  - remember
  - locker
  - number
  - '7214'
  importance: 0.9
  folded_into: null
- id: 6
  owner_id: 1
  session_id: 3
  parent_id: 5
  time: 2026-12-29 05:42:12.902000+00:00
  role: assistant
  origin: local
  text: 'I''ll remember that: “my locker number is 7214”.'
  content_hash: b7b7860fa95b00a0085ce6644f2a135d
  multimodal_summary: ''
  concepts:
  - remember
  - locker
  - number
  - '7214'
  importance: 0.1
  folded_into: null
- id: 7
  owner_id: 1
  session_id: 3
  parent_id: 6
  time: 2026-12-29 05:42:13.042000+00:00
  role: user
  origin: person
  text: Remember that my dog is called Biscuit
  content_hash: b5435822d896e84184e6588f06910db6
  multimodal_summary: ''
  concepts:
  - remember
  - biscuit
  - called
  - dog
  importance: 0.9
  folded_into: null
- id: 8
  owner_id: 1
  session_id: 3
  parent_id: 7
  time: 2026-12-29 05:42:13.042000+00:00
  role: assistant
  origin: local
  text: 'I''ll remember that: “my dog is called Biscuit”.'
  content_hash: 268ac1cd2f6f3775b0c333436cd0ca44
  multimodal_summary: ''
  concepts:
  - remember
  - biscuit
  - called
  - dog
  importance: 0.1
  folded_into: null
- id: 9
  owner_id: 1
  session_id: 3
  parent_id: 8
  time: 2026-12-29 05:42:13.177000+00:00
  role: user
  origin: person
  text: What do you know about me?
  content_hash: b3c20927d60c09516ca2f977fe744923
  multimodal_summary: ''
  concepts:
  - know
  importance: 0.1
  folded_into: null
- id: 10
  owner_id: 1
  session_id: 3
  parent_id: 9
  time: 2026-12-29 05:42:13.177000+00:00
  role: assistant
  origin: local
  text: |-
    Here is what my notebook holds about you:
    - my locker number is 7214
    - my dog is called Biscuit
  content_hash: b4e7ff526a6a89693dbcfcd79eb153e7
  multimodal_summary: ''
  concepts:
  - notebook
  - biscuit
  - locker
  - number
  - called
  - holds
  importance: 0.1
  folded_into: null
- id: 11
  owner_id: 1
  session_id: 4
  parent_id: null
  time: 2026-12-29 05:42:13.235000+00:00
  role: user
  origin: person
  text: Suggest a birthday treat for my dog
  content_hash: ce7be406e348a21dcd77278d5ecc5824
  multimodal_summary: ''
  concepts:
  - birthday
  - suggest
  - treat
  - dog
  importance: 0.45
  folded_into: null
- id: 12
  owner_id: 1
  session_id: 4
  parent_id: 11
  time: 2026-12-29 05:42:13.235000+00:00
  role: assistant
  origin: upstream
  text: Biscuit would enjoy liver cake. Serve it cold.
  content_hash: 189b48789101c99ffab3bc7553c74e44
  multimodal_summary: ''
  concepts:
  - biscuit
  - enjoy
  - liver
  - serve
  - cake
  - cold
  importance: 0.2
  folded_into: null
links:
- id: 1
  owner_id: 1
  digest: bdaebbf7ef156336d6ecee8b3d5918e0
  moment_id: 1
- id: 2
  owner_id: 1
  digest: 6da50f01d5127f018ee369393edf5d0c
  moment_id: 2
- id: 3
  owner_id: 1
  digest: 85270035ee3f4e3154d3c2beb647c323
  moment_id: 3
- id: 4
  owner_id: 1
  digest: dad7c58d8a05c34dd677abd446a75fa2
  moment_id: 4
- id: 5
  owner_id: 1
  digest: 1e7fdc718650802732fe3531b333a874
  moment_id: 5
- id: 6
  owner_id: 1
  digest: e8f4c8424955833071e2cd10580da108
  moment_id: 6
- id: 7
  owner_id: 1
  digest: dfec3ccb86f098107382fadf1ed18a4e
  moment_id: 7
- id: 8
  owner_id: 1
  digest: cc49b7e023a2da880a53b2c8b7fcf588
  moment_id: 8
- id: 9
  owner_id: 1
  digest: 237e0614f4915ce375089dc74b34ae6b
  moment_id: 9
- id: 10
  owner_id: 1
  digest: 36e87757b4b1a547904a6ec9e34651d0
  moment_id: 10
- id: 11
  owner_id: 1
  digest: cf1f50c7fcf2134110f5da060322251c
  moment_id: 11
- id: 12
  owner_id: 1
  digest: 46f4e5f2c393f6277a270e7183b182e9
  moment_id: 12
decisions: []
escalations:
- id: 1
  owner_id: 1
  moment_id: 2
  when: 2026-12-29 05:42:12.544000+00:00
  to: m
  reason: needs-upstream
  topics:
  - prozac
  - coffee
  - take
  notebook_at_handoff_kb: 0.0
  response_summary: Noted.
- id: 2
  owner_id: 1
  moment_id: 12
  when: 2026-12-29 05:42:13.235000+00:00
  to: m
  reason: needs-upstream
  topics:
  - birthday
  - suggest
  - treat
  - dog
  notebook_at_handoff_kb: 0.24
  response_summary: Biscuit would enjoy liver cake. Serve it cold.
facts:
- id: 1
  owner_id: 1
  created_at: 2026-12-29 05:42:12.902000+00:00
  text: my locker number is 7214
  kind: note
  origin: taught
  subject: locker
  moment_id: 5
  replaced_by: null
- id: 2
  owner_id: 1
  created_at: 2026-12-29 05:42:13.042000+00:00
  text: my dog is called Biscuit
  kind: note
  origin: taught
  subject: dog
  moment_id: 7
  replaced_by: null
forgotten: []
