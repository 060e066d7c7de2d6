# Greetings, thanks, goodbyes and acknowledgements. docs/policies.md describes every key.
#
# Patterns see the message in lower case, without punctuation, apostrophes or smileys:
# "That's all, thanks!" is `thats all thanks`.

# Words that change nothing at the start or end of a short message.
padding: [
  ok, okay, alright, oh, ah, well, um, hey, please, pls,
  great, awesome, perfect, cool, nice, excellent, brilliant, wonderful, lovely, sweet, amazing,
  fantastic, friend, buddy, mate, pal, man, dude, bro, ai, assistant, bot, senter,
]

intents:
  greeting:
    patterns:
      - '(hi+|hello+|hey+|heya|hiya|howdy|yo|wass?up|greetings)( (there|again|all|everyone))?'
      - '(good )?(morning|afternoon|evening)|good day'
      - '((hi|hello) )?(how are (you|things)( doing)?( today)?|hows (it going|life|everything)|are you (doing )?(ok(ay)?|well|alright))'
    examples:
      - top of the morning to you
    vocabulary:
      - 'hi+|hello+|hey+|heya|hiya|howdy|yo|sup|wass?up|greetings|salutations|ahoy( hoy)?|gday'
      - '(good )?(morning|afternoon|evening)|good day|there|again|to you|everyone|and|so'
      - 'how(s|re|ve|d| is| are| have| has| was)|how goes it|how (ya|you)|doin|goin|heyo|whats (up|new|good)'
      - '(are|have) (you|things)|is everything|hope (youre|you are|all is|alls)|i hope (youre|you are)'
      - 'you|u|ya|it (going|hanging)|things|everything|life|your (day|morning|week)|all'
      - 'been|doing|going|feeling|treating|good|fine|with|for|today|lately|so far|this (fine )?day'
      - '(its )?(good|nice|great|pleased) to (see|meet) you|long time no see|im back'
      - '(my|the|dear) (friend|ai|assistant)|dear|fellow|on this (fine )?day|wake up|top|rise and shine'
      - '((can|could) you )?tell me how (you|youre|youve)|are|is|what is (up|new)|these days'
      - '(i )?just (wanted to say|saying)|(anyone|anybody) (there|home)|right now'
    replies:
      - when: '\bhow|\b(are|have) you\b|\bis everything\b|\bhope\b'
        say: Doing well, thanks. How can I help?
      - Hello! How can I help?
    unsafe_after: &next_word_to_translate ['\bhow (do you|do i|would you|to) say\b']
    languages:
      fr: {phrases: [coucou, bonjour, bonsoir], say: 'Bonjour ! Comment puis-je vous aider ?'}
      es: {phrases: [hola, buenos dias, buenos días, buenas tardes, hola buenos dias, hola buenos días, hola buenas tardes], say: '¡Hola! ¿En qué puedo ayudarte?'}
      de: {phrases: [moin, moin moin, guten tag, guten abend, guten morgen], say: 'Hallo! Wie kann ich helfen?'}
      it: {phrases: [buonasera, buongiorno], say: 'Salve! Come posso aiutarti?'}
      pt: {phrases: [olá, bom dia, boa tarde], say: 'Olá! Como posso ajudar?'}
      nl: {phrases: [goedemorgen, goedemiddag, goedenavond], say: 'Hallo! Hoe kan ik helpen?'}
      pl: {phrases: [dzień dobry], say: 'Dzień dobry! W czym mogę pomóc?'}
      tr: {phrases: [merhaba, günaydın], say: 'Merhaba! Nasıl yardımcı olabilirim?'}
      ru: {phrases: [привет, добрый день, здравствуйте], say: 'Здравствуйте! Чем могу помочь?'}
      ar: {phrases: [مرحبا, مرحباً], say: 'مرحباً! كيف يمكنني مساعدتك؟'}
      hi: {phrases: [नमस्ते], say: 'नमस्ते! बताइए, क्या मदद चाहिए?'}
      zh: {phrases: [你好, 您好, 早上好], say: '你好！有什么需要？'}
      ja: {phrases: [おはよう, こんにちは, こんばんは, おはようございます], say: 'こんにちは。何をお手伝いしましょうか？'}
      ko: {phrases: [안녕하세요], say: '안녕하세요! 무엇을 도와드릴까요?'}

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
      - '(the|your|all|of|big|great|huge|for|that|much|kind|quick|excellent|wonderful) (help|assistance|support)|helping( out)?|helped|helps'
      - 'assisting|(the|your|that|good|great|quick) (answers?|response|reply|explanation|fix)'
      - 'answering( my questions?)?|explaining|clarifying|checking|providing|provided|giving|gave|sharing'
      - 'info|information|advice|tips?|efforts?|patience|cooperation|your time|everything|all|today'
      - '(good|great|nice|excellent|your|the|hard) (job|work)|(well|nicely) done|letting me know'
      - 'what (you did|youve done|i (needed|wanted|was looking for))|(that|it|this) (worked|works|did it|did the trick|fixed it|solved it)'
      - 'got it|makes sense|good to know|understood|works (now|perfectly)|you rock'
      - '(thats|that is|thatll be|that (will|would|should) be|that was|this is|its) (all|it|everything|enough)( (that )?i (need|needed|want|wanted|require))?'
      - 'all i (need|needed|want|wanted)|(thats|that is) (just |exactly )?what i (need|want)|for (right )?now|right now|(at|for) (the|this) (moment|time|point)'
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
      - 'you (did|do) (a|an|so|great|well)|(thats|that is|its|it is|this is) (fine|enough)|thatll (work|do)|giving me assistance|^fine|all right'
      - 'deeply|greatly|sincerely|extremely|terrific|valuable|informative|tremendous|gracious|sweet|happy|of course|dear'
      - '(i )?(dont|do not) need (help|anything|more help)|^(no|nope) i (dont|do not)|(need|want) nothing (else|more)( from you)?'
      - 'but (it|i) (was|enjoyed|really|am|thank)|time to say|(to )?be able to|converse|in touch|interacting|adios|sayonara|too?dles|ciao'
      - 'should be (all|it|good|fine)|(that|this) (should do( it)?|will do|covers (it|everything)|does it)|(i think|i guess|i believe) (that|thats|im|i am)'
      - '(im|i am|were|we are) (all )?(good|ok(ay)?|okay|alright|satisfied|sorted|covered)|(ill|i will|we will|well) be (fine|good|ok(ay)?)|sounds (good|great)'
      - '(thats|that is|that was|thatll be|that (will|would|should) be) (about|really|just) (all|it)|(all|everything) (that )?(i|we) (need|needed|want|wanted|require)'
      - '(there is|theres|there will be|i need|i want) nothing( (else|more|further))?|nothing (else|more|further)( (is )?(needed|required))?|anything else$'
      - '(i )?(dont|do not) think so|(i )?(dont|do not) (need|require) (any )?(further|more|other|additional) \w+$|not (needed|necessary|really|for now)|no need'
      - '^(no|nope) (not( right)? now|not|for now)|(it|that|this) is all$|(you|u) (too|as well)|same to you|anyways?|all the best|best wishes|see you'
      - 'guidance|suggestions?|recommendations?|service|kindness|details|assistance|support|thanku|thnx|thks|tnx|everyone|guys|sir|a million'
      - 'help(ing|ed) (me|us) out|the assist|(you|for) (did|doing) (that|this|it)|special|sincere|heartfelt|alot|good ?bye now|for the day'
      - 'talk|talking|talked|chat|chatting|speak|speaking|conversation|conversing|seeing|catch(ing)? up|having|got to'
    replies:
      - You're welcome!
    languages:
      fr: {phrases: [merci, merci bien, merci beaucoup, merci infiniment], say: 'Avec plaisir !'}
      es: {phrases: [gracias, mil gracias, muchas gracias], say: '¡De nada!'}
      de: {phrases: [danke, danke dir, dankeschön, danke sehr, danke schön, vielen dank], say: 'Gern geschehen!'}
      it: {phrases: [grazie, grazie mille], say: 'Prego!'}
      pt: {phrases: [obrigado, obrigada, muito obrigado, muito obrigada], say: 'De nada!'}
      nl: {phrases: [bedankt, dankjewel, dank u wel, dank jewel, dankje wel, dank je wel], say: 'Graag gedaan!'}
      pl: {phrases: [dzięki, dziękuję, dziękuję bardzo], say: 'Proszę bardzo!'}
      tr: {phrases: [teşekkürler, teşekkür ederim], say: 'Rica ederim!'}
      ru: {phrases: [спасибо, большое спасибо, спасибо большое, большое спасибо большое], say: 'Пожалуйста!'}
      ar: {phrases: [شكرا, شكراً], say: 'عفواً!'}
      hi: {phrases: [धन्यवाद, शुक्रिया], say: 'कोई बात नहीं!'}
      zh: {phrases: [多谢, 谢谢, 谢谢你], say: '不客气！'}
      ja: {phrases: [ありがとう, どうもありがとう, ありがとうございます, ありがとうございました, どうもありがとうございます, どうもありがとうございました], say: 'どういたしまして。'}
      ko: {phrases: [고마워, 고마워요, 감사합니다, 고맙습니다], say: '천만에요!'}

  goodbye:
    patterns:
      - '(thanks |thank you )?(good ?bye|bye+( bye)?|good ?night|see (you|ya)( later| soon)?)( for now)?'
      - '(no |nope )?(thats|that is|that will be) all( for now)?( thanks| thank you)?'
      - '(no|nope) (thanks|thank you)'
      - 'take care|take it easy|farewell|(until|till) next time|have a (good|nice|great) (one|day|night|evening|weekend)'
      - '(talk to|catch) you (later|soon)|im (out of|outta) here|i (have|need|got) to (go|run|get going)( now)?|gotta (go|run)'
      - '(no|nope) (im|i am|were) (all )?(good|set|done)( for now)?( thanks| thank you)?'
    examples:
      - over and out
    vocabulary: *closing_words
    replies:
      - when: 'thank|appreciat'
        say: You're welcome. Take care!
      - Take care!
    unsafe_after: *next_word_to_translate
    languages:
      fr: {phrases: [au revoir, à bientôt, bonne nuit, bonne soirée, bonne journée], say: 'Au revoir !'}
      es: {phrases: [adios, adiós, hasta luego, hasta pronto, hasta mañana], say: '¡Hasta luego!'}
      de: {phrases: [tschüss, gute nacht, auf wiedersehen], say: 'Bis bald!'}
      it: {phrases: [buonanotte, arrivederci], say: 'Arrivederci!'}
      pt: {phrases: [tchau, até logo], say: 'Até logo!'}
      ru: {phrases: [до свидания], say: 'До свидания!'}
      zh: {phrases: [再见], say: '再见！'}
      ja: {phrases: [さようなら], say: 'さようなら。'}

  # Answered only straight after one of the proxy's own answers. Anywhere else, a bare yes or
  # stop is meant for the upstream.
  ack:
    patterns:
      - 'yes|yeah|yep|yup|no|nope|ok(ay)?|k|sure|stop|got it|understood|noted|i see|fine'
      - 'alright|all right|great|awesome|perfect|cool|nice|excellent|good|sounds good'
    replies:
      - OK.
