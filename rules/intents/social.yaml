# Greetings, thanks, goodbyes and acknowledgements. docs/policies.md describes every key.
#
# Patterns see the message in lower case, without punctuation, apostrophes or smileys:
# "That's all, thanks!" is `thats all thanks`.

# Words that change nothing at the start or end of a short message.
padding:
  - 'ok(ay)?|alright|all right|oh|ah|well|um+|hey|please|pls'
  - 'great|awesome|perfect|cool|nice|excellent|brilliant|wonderful|lovely|sweet|amazing|fantastic'
  - '(my )?(friend|buddy|mate|pal)|man|dude|bro|ai|assistant|bot|senter'

intents:
  greeting:
    patterns:
      - '(hi+|hello+|hey+|heya|hiya|howdy|yo|greetings)( (there|again|all|everyone))?'
      - '(good )?(morning|afternoon|evening)|good day'
    examples:
      - top of the morning to you
    vocabulary:
      - 'hi+|hello+|hey+|heya|hiya|howdy|yo|sup|wass?up|greetings|salutations|ahoy( hoy)?|gday'
      - '(good )?(morning|afternoon|evening)|good day|there|again|to you|everyone|and|so'
      - 'how(s|re|ve|d| is| are| have| has| was)|how goes it|whats (up|new|good|happening|going on)'
      - '(are|have) (you|things)|is everything|hope (youre|you are|all is|alls)|i hope (youre|you are)'
      - 'you|u|ya|it (going|hanging)|things|everything|life|your (day|morning|week)|all'
      - 'been|doing|going|feeling|treating|good|fine|with|for|today|lately|so far|this (fine )?day'
      - '(its )?(good|nice|great|pleased) to (see|meet) you|long time no see|im back'
      - '(i )?just (wanted to say|saying)|(anyone|anybody) (there|home)|right now'
    replies:
      - when: '\bhow|\b(are|have) you\b|\bis everything\b|\bhope\b'
        say: Doing well, thanks. How can I help?
      - Hello! How can I help?
    languages:
      fr: {match: 'bonjour|bonsoir|coucou', say: 'Bonjour ! Comment puis-je vous aider ?'}
      es: {match: 'hola|(hola )?buen(os d[ií]as|as tardes)', say: '¡Hola! ¿En qué puedo ayudarte?'}
      de: {match: 'guten (morgen|tag|abend)|moin( moin)?', say: 'Hallo! Wie kann ich helfen?'}
      it: {match: 'buongiorno|buonasera', say: 'Salve! Come posso aiutarti?'}
      pt: {match: 'olá|bom dia|boa tarde', say: 'Olá! Como posso ajudar?'}
      nl: {match: 'goedemorgen|goedemiddag|goedenavond', say: 'Hallo! Hoe kan ik helpen?'}
      pl: {match: 'dzień dobry', say: 'Dzień dobry! W czym mogę pomóc?'}
      tr: {match: 'merhaba|günaydın', say: 'Merhaba! Nasıl yardımcı olabilirim?'}
      ru: {match: 'привет|здравствуйте|добрый день', say: 'Здравствуйте! Чем могу помочь?'}
      ar: {match: 'مرحبا|مرحباً', say: 'مرحباً! كيف يمكنني مساعدتك؟'}
      hi: {match: 'नमस्ते', say: 'नमस्ते! बताइए, क्या मदद चाहिए?'}
      zh: {match: '你好|您好|早上好', say: '你好！有什么需要？'}
      ja: {match: 'こんにちは|おはよう(ございます)?|こんばんは', say: 'こんにちは。何をお手伝いしましょうか？'}
      ko: {match: '안녕하세요', say: '안녕하세요! 무엇을 도와드릴까요?'}

  thanks:
    patterns:
      - '(many )?(thanks|thank (you|u)|thankyou|thx|thanx|tysm|ty)( (so|very) much| a (lot|ton|million|bunch)| again| kindly)?'
      - 'much (appreciated|obliged)|(i )?(really )?appreciate (it|that)'
    examples:
      - you're a lifesaver
    # Words that could carry a request or a complaint (do, go, more, but, not, need) appear only
    # inside whole phrases.
    vocabulary: &closing_words
      - 'thanks?|thankyou|thx|thanx|tysm|ty|cheers|ta|kudos|obliged|appreciated?|appreciative'
      - 'grateful|thankful|gratitude|glad|happy|pleased|enjoyed|pleasure|fun|owe you( one)?'
      - '(cant|cannot|can not) thank you enough|couldnt have done it with ?out you'
      - '(want(ed)?|would like|like|need|have|let me|must) (to )?(thank|say)|saying'
      - '(thanks?|you|much|lot) (once )?again|once again|(talk|talking|chat|see you|seeing you) again'
      - 'i|im|ive|id|am|you|u|ya|youre|youve|your|we|were|me|my|us|our|it|its|that|thats|this|these'
      - 'is|was|are|been|be|have|has|had|a|an|the|for|to|with|of|and|so|as|such|very|really|truly'
      - 'much|many|lot|lots|ton|bunch|million|big|huge|super|most|kind|kindly|always|indeed|just|exactly'
      - 'good|helpful|useful|clear|best|pleasant|enjoyable|thoughtful|quick|lifesaver|star|legend'
      - '(the|your|all|of|big|great|huge|for|that|much) (help|assistance|support)|helping( out)?|helped|helps'
      - 'assisting|(the|your|that|good|great|quick) (answers?|response|reply|explanation|fix)'
      - 'answering( my questions?)?|explaining|clarifying|checking|providing|provided|giving|gave|sharing'
      - 'info|information|advice|tips?|efforts?|patience|cooperation|your time|everything|all|today'
      - '(good|great|nice|excellent|your|the|hard) (job|work)|(well|nicely) done|letting me know'
      - 'what (you did|youve done|i (needed|wanted|was looking for))|(that|it|this) (worked|works|did it|did the trick|fixed it|solved it)'
      - 'got it|makes sense|good to know|understood|works (now|perfectly)|you rock'
      - '(thats|that is|thatll be|that (will|would|should) be|that was|this is|its) (all|it|everything|enough)( (that )?i (need|needed|want|wanted|require))?'
      - 'all i (need|needed|want|wanted)|(thats|that is) what i need|for (right )?now|right now|(at|for) (the|this) (moment|time|point)'
      - '(im|i am|were|we are) (all )?(done|set|fine|finished)|all (set|done|good)|(its|it is) fine'
      - '^(no+|nope|nah)( need| more)?|^nothing( (else|more|at all))?|^not (right )?now|^not (today|at)'
      - '(no|nope|thanks|you) nothing (else|more)|need nothing (else|more)|(but|though) thanks?( you)?|but i appreciate|though$|anyway$'
      - '(dont|do not|wont) (need|want|require) (anything( (else|more|further))?|any (more|other|further) (help|assistance))'
      - 'no (more|further|other) (questions|help|assistance)( needed)?|(all|it|you|thanks|bye) now'
      - 'good ?bye|bye+|buh ?bye|farewell|good ?night|night|cya|ttyl|so long|peace( out)?|cheerio|ta ?ta'
      - '(see|catch) (you|ya|u)( (around|in a (while|bit)))?|(ill|well|i will|we will) (see|talk|speak|chat|catch|be)'
      - 'take (care|it easy)|(have a|enjoy your) (\w+ )?(one|day|night|evening|weekend)|(until|till) next time'
      - 'later|laters|soon|tomorrow|next time|(alli)?gator|signing off|logging off|heading (out|off)|im off|leaving( now)?'
      - '((have|need|got|time) to|gotta|must) (go|run|leave|get going|head out)( now)?|(out of|outta) here'
      - 'talk|talking|talked|chat|chatting|speak|speaking|conversation|conversing|seeing|catch(ing)? up|having|got to'
    replies:
      - You're welcome!
    languages:
      fr: {match: 'merci( (beaucoup|bien|infiniment))?', say: 'Avec plaisir !'}
      es: {match: '(muchas |mil )?gracias', say: '¡De nada!'}
      de: {match: 'danke( ?schön| sehr| dir)?|vielen dank', say: 'Gern geschehen!'}
      it: {match: 'grazie( mille)?', say: 'Prego!'}
      pt: {match: '(muito )?obrigad[oa]', say: 'De nada!'}
      nl: {match: 'bedankt|dank ?je ?wel|dank u wel', say: 'Graag gedaan!'}
      pl: {match: 'dziękuję( bardzo)?|dzięki', say: 'Proszę bardzo!'}
      tr: {match: 'teşekkürler|teşekkür ederim', say: 'Rica ederim!'}
      ru: {match: '(большое )?спасибо( большое)?', say: 'Пожалуйста!'}
      ar: {match: 'شكرا|شكراً', say: 'عفواً!'}
      hi: {match: 'धन्यवाद|शुक्रिया', say: 'कोई बात नहीं!'}
      zh: {match: '谢谢你?|多谢', say: '不客气！'}
      ja: {match: '(どうも)?ありがとう(ございます|ございました)?', say: 'どういたしまして。'}
      ko: {match: '감사합니다|고맙습니다|고마워요?', say: '천만에요!'}

  goodbye:
    patterns:
      - '(thanks |thank you )?(good ?bye|bye+( bye)?|good ?night|see (you|ya)( later| soon)?)( for now)?'
      - '(no |nope )?(thats|that is|that will be) all( for now)?( thanks| thank you)?'
      - '(no|nope) (thanks|thank you)'
    examples:
      - over and out
    vocabulary: *closing_words
    replies:
      - when: 'thank|appreciat'
        say: You're welcome. Take care!
      - Take care!
    languages:
      fr: {match: 'au revoir|à bientôt|bonne (nuit|journée|soirée)', say: 'Au revoir !'}
      es: {match: 'adi[oó]s|hasta (luego|pronto|mañana)', say: '¡Hasta luego!'}
      de: {match: 'tschüss|auf wiedersehen|gute nacht', say: 'Bis bald!'}
      it: {match: 'arrivederci|buonanotte', say: 'Arrivederci!'}
      pt: {match: 'tchau|até logo', say: 'Até logo!'}
      ru: {match: 'до свидания', say: 'До свидания!'}
      zh: {match: '再见', say: '再见！'}
      ja: {match: 'さようなら', say: 'さようなら。'}

  # Answered only straight after one of the proxy's own answers. Anywhere else, a bare yes or
  # stop is meant for the upstream.
  ack:
    patterns:
      - 'yes|yeah|yep|yup|no|nope|ok(ay)?|k|sure|stop|got it|understood|noted|i see|fine'
      - 'alright|all right|great|awesome|perfect|cool|nice|excellent|good|sounds good'
    replies:
      - OK.
