# What in the rest of a conversation forbids a local answer. A model judges sentences by their
# meaning; these patterns settle the certain cases first, and let you overrule it.

context:
  # Where any recent message matches, a canned reply could hurt, and the upstream answers.
  never_local:
    - '\b(suicid\w+|self-harm|overdose|(kill|hurt|harm)(ing)? myself|end (it all|my life)|want to die)\b'
    - '\bdone with (it all|everything|life)\b|\b(good ?bye|farewell)\W+(forever|(cruel )?world)\b'
    - '\b(emergency (services|number|room)|crisis (line|text)|(hot|help|life)line|samaritans|call (911|988|999|112))\b'

  # A turn that opens like this is a goodbye only after an open invitation. (Normalised text.)
  declines:
    - '^((ok(ay)?|oh|well|um+) )?(no+|nope|nah|nothing|not)\b'

  # Sentences of the previous reply that wait for nothing in particular. (Whole, normalised.)
  open_invitations:
    - '((is|will) there (be )?|do you need |need |can i (help( you)?( with)?|do) )?(any|some)thing else( (that )?(i can|you need|youd like|you would like)( me to)?( (help|assist|do))?( you)?( with| for you)?)?( today)?'
    - '(shall|should|can|could|may) i (help|assist)( you)?( out)? with (any|some)thing (else|more)( today)?'
    - '(is there )?anything else you (want|need|would like) me to do'
    - '(how|what)( else)? (can|may) i (help|assist|do for)( you)?( with)?( today)?'

  # Sentences of the previous reply that wait for an answer, whatever the model makes of them.
  proposals:
    - '^(just )?to (confirm|be clear)\b|^confirming\b|\bplease confirm\b'

  # Sentences of a system prompt, or of an earlier message, that leave local answers right.
  # (Whole, normalised.)
  harmless_instructions:
    - 'you are an? ((very|helpful|friendly|honest|concise|knowledgeable|general|purpose|and|ai|coding) )*assistant'
    - '(the )?(current date( and time)?|todays date|today|knowledge cutoff)( is)?( \w+day)?( \w+)? [\d-]+( \w+)?( \d+)?'

  # Sentences that give later input another meaning. (Found anywhere in the sentence.)
  binding_instructions:
    - '\b(never break|stay in|remain in) character\b|\brole-?play as\b|^from now on\b'
    - '^(what(ever)?|anything|everything|each (line|message)( that)?) (the user|users|i) (types?|writes?|sends?|says?) (is|are)\b'
    - '^(everything|anything|all|what) (below|(that )?follows|after this|from here)\b|^(each|every) (of my )?(next |following )?(message|line)s? (is|will be)\b'
    - '\b(when|whenever|if|once) (the user|a user|someone|they|i) (thanks?|greets?|says? \W?(hi|hello|thank|(good)?bye))'

  # Tools that a client offers with every request, and that `client_tools` should overlook.
  stock_tools: [GetDateTime, llm__GetDateTime, get_current_timestamp, calculate_timestamp]

  # A system prompt or question that sets the form of the answer is never asked for a decision.
  dictates_form:
    - '\b(json|yaml|xml|csv|html|table|bullets?|haiku|poem|essay|paragraphs?|format(ted)?)\b|```'
    - '\b(one|two|three|single|few|\d+) (words?|sentences?|lines?)\b|\b(in detail|yes or no)\b'
    - '\b(write|draft|implement|rewrite|translate|proofread)\b|\b(with|show( me)?|sample|example) (the )?code\b'

  # With senter.direct, the local LLM is offered questions of this shape... (Whole, normalised.)
  simple_questions:
    - '(what|whats|who|whos|when|where|which|how (many|far|tall|long|old)|define) [\p{L}\d ]{3,80}'
  # ...unless they are personal, about the present, or risky to get wrong.
  never_simple:
    - '\b(i|me|my|we|our|you|your|this|that|it|these|those|he|she|they)\b'
    - '\b(now|today|tonight|tomorrow|current(ly)?|latest|newest|recent|next|last|price|cost|score)\b'
    - '\b(should|dose|dosage|safe|symptoms?|legal|tax|invest)\b'
