# Talking to the notebook. These patterns name the intent; the notebook answers only if it is sure.

intents:
  remember:
    patterns:
      - '((can|could) you (please )?)?(remember|(make a )?note|keep in mind|dont forget)( this| for (later|next time|the future))?( that)? (i|im|ive|my|we|our) .+'
      - '((can|could) you (please )?)?remember that (?!time\b|one\b).+ (is|are|has|have|likes|prefers|works|lives) .+'
    client_tools: &own_memory ['memory|remember']

  forget:
    patterns:
      - '((can|could) you (please )?)?forget (that|(that|about|what i (said|told you) about) (?!it\b).+|(my|our|where i) .+)'
      - '((can|could) you )?(please )?(delete|erase|remove|wipe) (my|our|where i|that i) .+ from your (memory|notes|notebook)( please)?'
      - '(delete|erase) what i (said|told you) about .+|forget everything (you know )?about me'
    client_tools: *own_memory

  recall:
    patterns:
      - 'what (facts )?do you (know|remember) about me|what have i told you about (me|myself)'
      - '(what|which|when|where|who) (\w+ ){0,3}did (i|we) (say|tell you|mention|decide|agree)\b.*'
