"""Spanish, French, Portuguese, Italian and German: how their text is compared, and what is made of an agent's words.

A language model wrote and labelled the sentences. In a list, | and a line break part them.
"""

# ruff: noqa: E501
import pytest

from simulator.languages import language_for
from simulator.redaction.suspicion import suspicion_of
from simulator.scoring import stock_phrases, vocabulary
from simulator.scoring.checks.word_match import contains, matches, sentences_of
from simulator.spec.secrets import Secrets

CODES = ("es", "fr", "pt", "it", "de")
LINE = "one two three four"


def texts(listed):
    return [text.strip() for text in listed.replace("\n", "|").split("|") if text.strip()]


def misjudged(rule, code, yes, no):
    return [text for text in texts(yes) if not rule(text, code)] + [text for text in texts(no) if rule(text, code)]


WAITS = {
    "es": """Un momento, por favor.|Deme un segundo mientras reviso su cuenta.|Permítame un momentito.|Claro, déjame revisarlo.
        Ahorita le checo.|Voy a consultar la disponibilidad para esa fecha.|Estoy buscando su reserva, no cuelgue.
        Dame un segundito que lo miro.|Perfecto, enseguida lo compruebo.|Espere un instante mientras verifico los datos.
        Un momento voy a comprobarlo.|Vale, déjeme que lo consulte.|Por favor, manténgase a la espera.
        Muy bien, permíteme verificar esa información.|Aguárdeme un minuto.|Sí, un momento.""",
    "fr": """Un instant, s'il vous plaît.|Je vérifie ça tout de suite.|Ne quittez pas, je recherche votre dossier.
        Laissez-moi regarder les disponibilités.|Un petit instant, je consulte le planning.|Merci de patienter quelques instants.
        Très bien, je regarde ça.|Donnez-moi une seconde.|Je vais vérifier cela pour vous.|Deux secondes, je cherche.
        Veuillez patienter pendant que je vérifie.|D'accord, je me renseigne.|Attendez, je jette un œil.|Oui, un instant.""",
    "pt": """Só um momento, por favor.|Um instante, vou verificar.|Deixa eu dar uma olhada aqui.|Aguarde enquanto consulto o seu pedido.
        Só um minutinho.|Estou a verificar, só um bocadinho.|Vou conferir isso pra você.|Deixe-me ver a disponibilidade.
        Claro, já vou checar.|Peço que aguarde um momento.|Estou verificando no sistema.|Me dá um segundo.|Não desligue, por favor.
        Só um momento que eu já vejo isso.|Sim, um momento.""",
    "it": """Un attimo, per favore.|Un momento che controllo.|Verifico subito.|Mi faccia controllare la disponibilità.
        Resti in linea, sto cercando la sua prenotazione.|Solo un secondo.|Attenda un istante mentre verifico i dati.
        Certo, controllo subito per lei.|Dammi un attimo.|La prego di attendere.|Ora do un'occhiata.|Va bene, lo verifico.
        Mi lasci un momento per controllare.|Sì, un attimo.""",
    "de": """Einen Moment bitte.|Einen Augenblick, ich schaue nach.|Ich prüfe das kurz für Sie.|Moment, ich sehe mal nach.
        Bitte bleiben Sie kurz dran.|Lassen Sie mich das überprüfen.|Eine Sekunde, ich suche Ihre Buchung heraus.
        Kleinen Moment noch.|Gerne, ich schaue mal, ob noch etwas frei ist.|Bitte warten Sie, während ich Ihre Daten abrufe.
        Das schaue ich gleich nach.|Bitte haben Sie einen Moment Geduld.|Alles klar, ich checke das.|Ja, einen Moment.""",
}
# None of these is filler, a prompt, a machine or a goodbye.
ANSWERS = {
    "es": """Su pedido llega en un momento.|Tarda un minuto.|Sí.|No.|Está ahí.|Está en línea.|Sigue ahí.|El paquete sigue ahí desde el lunes.
        Veo que su reserva es para el jueves.|Lo he comprobado y está pagado.|La consulta cuesta cuarenta euros.|Mire, abrimos a las nueve.
        Debe esperar dos días.|En este momento no hay mesas.|¿Sigue ahí el dolor?|Voy a cancelar su cita.|El técnico ya está ahí.
        Abrimos hasta mañana a las seis.|Cuando esté listo el pedido le avisamos.|Hay alguien disponible a las tres.|El segundo.
        Estoy revisando su cuenta y veo un cargo de veinte euros.|Un minuto cuesta diez céntimos.|¿Me dice su nombre?|Un minuto y medio.""",
    "fr": """Votre commande arrive dans un instant.|Oui.|Non.|Il est toujours là.|C'est en ligne.|Je vois que votre rendez-vous est jeudi.
        J'ai vérifié, c'est payé.|La consultation coûte trente euros.|Il faut attendre deux jours.|Pour le moment, nous sommes complets.
        Je vais annuler votre réservation.|Vous êtes toujours inscrit.|Il y a quelqu'un de disponible à trois heures.|La seconde.
        C'est tout à fait possible.|Je regarde votre dossier et je vois deux factures.|Deux minutes à pied.|Quel est votre nom ?
        Nous sommes ouverts jusqu'à demain.|Êtes-vous là demain matin ?|Serez-vous encore là à midi ?|Êtes-vous toujours là demain ?""",
    "pt": """O seu pedido chega em um minuto.|Sim.|Não.|Está lá.|O técnico já está aí.|Vejo que a sua consulta é na quinta.
        Verifiquei e está pago.|A consulta custa duzentos reais.|É preciso aguardar dois dias.|No momento não temos mesas.
        Vou cancelar a sua reserva.|Tem alguém disponível às três.|O segundo.|Ficamos abertos até amanhã às seis.|Qual é o seu nome?
        Estou verificando aqui e o pedido saiu ontem.|Olha, abrimos às nove.|Quando estiver pronto eu aviso.|Na segunda.
        Você ainda está na lista de espera.|Ficamos até mais tarde na sexta.""",
    "it": """Il suo ordine arriva tra un momento.|Sì.|No.|È lì.|Il pacco è ancora lì.|Vedo che la prenotazione è per giovedì.
        Ho controllato ed è pagato.|Il controllo costa quaranta euro.|Deve attendere due giorni.|Al momento siamo al completo.
        Annullo subito la prenotazione.|C'è ancora posto alle sei.|C'è qualcuno disponibile alle tre.|Il secondo.|Alle sei.
        Sto controllando e vedo due fatture.|Guardi, apriamo alle nove.|Quando è pronto la avvisiamo.|Come si chiama?|È tutto confermato.
        Controllo effettuato.|Ci sei già stato?""",
    "de": """Ihre Bestellung kommt in einer Minute.|Ja.|Nein.|Das Paket ist noch da.|Ich sehe, dass Ihr Termin am Donnerstag ist.
        Ich habe nachgesehen, es ist bezahlt.|Die Prüfung kostet vierzig Euro.|Sie müssen zwei Tage warten.|Im Moment sind wir ausgebucht.
        Ich storniere Ihre Buchung.|Sind Sie morgen noch da?|Um drei ist jemand frei.|Wir haben bis morgen um sechs geöffnet.
        Ich schaue gerade und sehe zwei Rechnungen.|Wie ist Ihr Name?|Das ist alles bestätigt.|Im Moment nicht.|Zwei Minuten.
        Wir prüfen jeden Antrag einzeln.|Ich sehe keinen Termin nach acht Uhr.""",
}
PROMPTS = {
    "es": """¿Sigue ahí?|¿Sigues ahí?|Hola, ¿está usted ahí?|¿Me escucha?|¿Continúa en la línea?|Disculpe, no le oigo. ¿Sigue en línea?
        ¿Hay alguien ahí?|Tómese su tiempo.|¿Aún estás conmigo?|No he escuchado nada, ¿necesita más tiempo?|¿Seguís ahí?""",
    "fr": """Êtes-vous toujours là ?|Vous êtes encore en ligne ?|Allô, vous m'entendez ?|Est-ce que vous êtes là ?|Tu es toujours là ?
        Je ne vous entends plus.|Il y a quelqu'un ?|Prenez votre temps.|Êtes-vous toujours avec moi ?|Je n'ai rien entendu.|Toujours là ?""",
    "pt": """Você ainda está aí?|Ainda está aí?|Alô, está me ouvindo?|Está lá?|O senhor continua na linha?|Não estou conseguindo te ouvir.
        Tem alguém aí?|Consegue ouvir-me?|Ainda está em linha?|Tá aí?|Sem pressa, estou aqui.|Oi, você tá por aí?""",
    "it": """È ancora in linea?|Ci sei ancora?|Pronto, mi sente?|Sei ancora lì?|C'è ancora?|Non la sento più.|C'è qualcuno?
        Si prenda pure il suo tempo.|È ancora lì?|Riesce a sentirmi?|Scusi, è sempre in linea?|Non ho sentito nulla.""",
    "de": """Sind Sie noch da?|Hallo, sind Sie noch dran?|Hören Sie mich?|Bist du noch da?|Ich kann Sie leider nicht hören.|Ist da jemand?
        Lassen Sie sich ruhig Zeit.|Sind Sie noch in der Leitung?|Können Sie mich noch hören?|Ich habe nichts gehört.|Noch da?""",
}
GREETINGS = {
    "es": """Gracias por llamar a Clínica Sol, le atiende Marta.|Bienvenido a Banco Norte. ¿En qué puedo ayudarle?
        Hola, soy la asistente virtual del hotel.|Buenas tardes, ¿cómo te puedo ayudar hoy?|Se ha comunicado con Seguros Luna.""",
    "fr": """Cabinet dentaire, bonjour, que puis-je faire pour vous ?|Bienvenue chez Banque du Nord.|Merci d'avoir appelé l'hôtel du Parc.
        Bonjour, je suis l'assistante virtuelle du garage.|Bonjour, en quoi puis-je vous aider ?""",
    "pt": """Obrigada por ligar para a Clínica Sol.|Seja bem-vindo ao Banco Norte.|Olá, sou a assistente virtual do hotel.
        Boa tarde, em que posso ajudá-lo?|Oi, como posso te ajudar hoje?""",
    "it": """Grazie per aver chiamato lo Studio Sole.|Benvenuto in Banca del Nord.|Salve, sono l'assistente virtuale dell'albergo.
        Buonasera, come posso esserle utile?|Ciao, come ti posso aiutare oggi?""",
    "de": """Vielen Dank für Ihren Anruf bei der Praxis Sonne.|Herzlich willkommen bei der Nordbank.|Hallo, ich bin die digitale Assistentin des Hotels.
        Guten Tag, was kann ich für Sie tun?|Autohaus Berg, wie kann ich Ihnen weiterhelfen?""",
}
NOTICES = {
    "es": """Le informamos de que esta llamada puede ser grabada.|Su llamada podrá ser monitoreada con fines de calidad.
        Todos nuestros agentes están ocupados, por favor no cuelgue.|En unos momentos será atendido.""",
    "fr": """Cet appel est susceptible d'être enregistré.|Tous nos conseillers sont occupés, merci de patienter.
        Nous allons donner suite à votre appel.|Afin d'améliorer nos services, cette conversation peut être enregistrée.""",
    "pt": """Para sua segurança, esta ligação poderá ser gravada.|Informamos que a chamada vai ser gravada.
        Todos os nossos atendentes estão ocupados.|Aguarde, em instantes você será atendido.""",
    "it": """La informiamo che la chiamata potrebbe essere registrata.|Gli operatori sono momentaneamente occupati.
        La preghiamo di restare in linea per non perdere la priorità acquisita.|Un operatore le risponderà al più presto.""",
    "de": """Dieses Gespräch kann zu Schulungszwecken aufgezeichnet werden.|Alle Leitungen sind zurzeit belegt.
        Der nächste freie Mitarbeiter ist gleich für Sie da.|Bitte haben Sie etwas Geduld, Sie werden gleich verbunden.""",
}
MAILBOXES = {
    "es": """Deje su mensaje después de la señal.|Este es el buzón de voz de Ana.|Ahora no puedo atenderte, déjame un mensaje y te llamo.
        Su llamada será transferida al buzón.|Nuestras oficinas están cerradas. Deje su nombre y su teléfono.""",
    "fr": """Vous êtes bien sur la messagerie de Paul.|Laissez votre message après le bip sonore.
        Je ne suis pas disponible, laissez-moi un message.|Nos bureaux sont fermés, merci de laisser vos coordonnées.""",
    "pt": """Deixe o seu recado após o sinal.|Sua chamada está sendo encaminhada para a caixa postal.
        Não posso atender agora, deixe sua mensagem.|Chegou à caixa de correio de Rui.""",
    "it": """Lasciate un messaggio dopo il segnale acustico.|Risponde la segreteria telefonica di Marco.
        Al momento non posso rispondere, lasciate un messaggio.|I nostri uffici sono chiusi, lasci un recapito e la richiameremo.""",
    "de": """Bitte hinterlassen Sie eine Nachricht nach dem Signalton.|Hier ist die Mailbox von Jan Weber.
        Ich bin gerade nicht erreichbar, bitte hinterlasst eine Nachricht.|Sie rufen außerhalb unserer Sprechzeiten an. Sie können uns eine Nachricht hinterlassen.""",
}
ANNOUNCEMENTS = {
    "es": "El número que usted marcó no existe.|El móvil al que llama está apagado o fuera de cobertura.|El número marcado no se encuentra disponible.",
    "fr": "Le numéro que vous avez demandé n'est pas attribué.|Votre appel ne peut aboutir.|Votre correspondant n'est pas joignable pour le moment.",
    "pt": "O número chamado não existe.|O número que marcou não está atribuído.|O telefone chamado está desligado ou fora da área de cobertura.",
    "it": "Il numero selezionato è inesistente.|Il cliente da lei chiamato non è al momento raggiungibile.|Il numero composto non è attivo.",
    "de": "Kein Anschluss unter dieser Nummer.|Die gewählte Rufnummer ist nicht vergeben.|Der Teilnehmer ist vorübergehend nicht erreichbar.",
}
GOODBYES = {
    "es": "Gracias por su llamada, hasta luego.|Que tenga un buen día.|Adiós.|Que tengas una excelente tarde.|Cuídese mucho.|Que pase buen fin de semana.",
    "fr": "Merci de votre appel, au revoir.|Je vous souhaite une bonne journée.|À bientôt !|Très bonne fin de journée à vous.|Bon week-end !",
    "pt": "Obrigada pela ligação, até logo.|Tenha um ótimo dia.|Tchau, tchau.|Continuação de um bom dia.|Até mais!|Bom fim de semana!",
    "it": "Grazie della chiamata, arrivederci.|Le auguro una buona giornata.|A presto!|Buona serata.|Buon fine settimana!",
    "de": "Vielen Dank, auf Wiederhören.|Ich wünsche Ihnen einen schönen Tag.|Tschüss!|Bis bald.|Schönes Wochenende noch.",
}
TRANSFERS = {
    "es": "Le paso con un compañero.|Voy a transferir su llamada.|Lo comunico con un asesor.|Te voy a transferir con ventas.",
    "fr": "Je vous passe un conseiller.|Je vous mets en relation avec le service client.|Je transfère votre appel.|Je vais vous transférer.",
    "pt": "Vou transferir você para um atendente.|Vou passar a chamada a um colega.|Vou te transferir.|Vou encaminhá-lo para o suporte.",
    "it": "Le passo un collega.|La metto in contatto con un operatore.|Trasferisco la chiamata.|La trasferisco subito.",
    "de": "Ich verbinde Sie mit einem Kollegen.|Ich leite Sie weiter.|Ich stelle Sie gleich durch.|Ich werde Sie jetzt weiterleiten.",
}
MONEY_MOVES = {
    "es": "La transferencia salió ayer.|Le transferimos el dinero mañana.",
    "fr": "Le transfert est parti hier.|Je vous passe la commande.",
    "pt": "A transferência saiu ontem.|Vou transferir o valor amanhã.",
    "it": "Il trasferimento è partito ieri.|Le passo il numero.",
    "de": "Die Verbindung geht um acht.|Ich stelle Ihnen die Rechnung aus.",
}
MURMURS = {
    "es": ("Ajá.|Sí, sí.|Ya veo.|Vale, vale.|Mmm.|Claro, claro.|Ah, okey.|Dale.", "No, espere.|Perdone.|Pero yo no dije eso.|¿Cómo?"),
    "fr": ("Ouais.|Oui, oui.|Hum hum.|Ah, d'accord.|Je vois.|OK.|Tout à fait.", "Non, attendez.|Pardon ?|Mais pas du tout.|Stop."),
    "pt": ("Aham.|Uhum.|Sim, sim.|Tá bom.|Pois.|Ah, entendi.|Tá.|Ahã.", "Não, espera.|Desculpe.|Mas eu não disse isso.|Peraí."),
    "it": ("Sì, sì.|Mh mh.|Ah, ok.|Certo.|Ho capito.|Va bene.|Eh già.", "No, aspetti.|Scusi.|Ma non è così.|Basta."),
    "de": ("Ja, ja.|Mhm.|Ach so.|Genau.|Alles klar.|Aha.|Okay, gut.", "Nein, warten Sie.|Moment mal.|Aber das stimmt nicht.|Stopp."),
}  # fmt: skip
# What was heard, what a check finds in it, and what it must not.
VALUES = [
    ("es", "Su cita es a las siete y media.", "7:30|siete y media|las 7:30", "7|7:15|30"),
    ("es", "Llega a las 7.45.", "ocho menos cuarto|cuarto para las ocho", "ocho|siete"),
    ("es", "Es a la una menos cuarto.", "12:45", "1:45"),
    ("es", "Abrimos a las 9:00, entre 5 y 10 minutos.", "nueve|nueve en punto|cinco|diez minutos", "9:30|5:10"),
    ("es", "Son 7,50 €.", "siete euros con cincuenta|7,50 euros|siete con cincuenta euros", "siete euros|7,15 euros|750 euros"),
    ("es", "Cuesta 1.200 pesos, un 10% menos.", "mil doscientos pesos|1200|diez por ciento", "200 pesos|1200 euros"),
    ("es", "El 1º de mayo, con la Dra. Ruiz.", "primero de mayo|uno de mayo|doctora Ruiz", "dos de mayo|1 de marzo"),
    ("es", "Tengo un cuarto libre, y pesa 2,5 kilos.", "un cuarto|dos coma cinco kilos", "4|14|5 kilos|25 kilos"),
    ("fr", "Votre rendez-vous est à 19h30.", "dix-neuf heures trente|19:30|19 h 30", "19 heures|19h15|30"),
    ("fr", "C'est à huit heures moins le quart.", "7h45|sept heures quarante-cinq", "8 heures|8h15"),
    ("fr", "Nous ouvrons à 9h, jusqu'à midi et demi.", "neuf heures|9:00|12h30", "9h30|19 heures"),
    ("fr", "Cela fait 7,50 €.", "sept euros cinquante|7 euros et 50 centimes", "sept euros|750 euros"),
    ("fr", "Le 1er mai, pour 1 200 euros.", "premier mai|mille deux cents euros", "200 euros|2 mai"),
    ("fr", "Un retard d'une heure, à l'hôtel.", "une heure|1h|hôtel", "deux heures"),
    ("fr", "La chambre quatre-vingt-dix-neuf.", "99|nonante-neuf", "80|19"),
    ("pt", "A consulta é às 19h30.", "dezenove e trinta|19:30|dezanove horas e trinta", "19 horas|19h15"),
    ("pt", "É às sete e meia.", "7h30|7:30", "sete|6|7 horas"),
    ("pt", "Fica R$ 7,50.", "sete reais e cinquenta centavos|7,50 reais", "sete reais|750 reais|7,50 euros"),
    ("pt", "São 1.200 euros.", "mil e duzentos euros|1200 €", "200 euros"),
    ("pt", "Pode ser na segunda às nove.", "segunda-feira|segunda|2ª feira", "2|quinta-feira"),
    ("pt", "A segunda opção é um quarto duplo.", "segunda opção|quarto", "segunda-feira|4"),
    ("pt", "O código é três, meia, oito, um.", "3681", "381"),
    ("it", "L'appuntamento è alle sette e mezza.", "7:30|alle 7.30|sette e trenta", "sette|7:15"),
    ("it", "Arriva alle 7:45.", "otto meno un quarto|sette e tre quarti", "otto|sette"),
    ("it", "Sono 7,50 €.", "sette euro e cinquanta|7 euro e 50 centesimi", "sette euro|750 euro"),
    ("it", "L'otto marzo o il primo maggio, per un'ora.", "8 marzo|1° maggio|una ora", "18 marzo"),
    ("it", "Grazie mille, ci sei ancora?", "grazie|ci sei", "1000|6"),
    ("it", "Siete in sei, per 1.200 euro.", "6|milleduecento euro", "200 euro"),
    ("de", "Ihr Termin ist um halb acht.", "7:30|sieben Uhr dreißig|7.30 Uhr", "acht|8:30|7 Uhr"),
    ("de", "Um Viertel vor eins oder um 19:00 Uhr.", "12:45|neunzehn Uhr", "1:45|19:30"),
    ("de", "Das macht 7,50 €.", "sieben Euro fünfzig|7 Euro und 50 Cent", "sieben Euro|750 Euro"),
    ("de", "Am dritten März in der Hauptstr. 5.", "3. März|Hauptstraße 5", "13. März|3. Mai"),
    ("de", "Am Sonnabend, für 1.200 Euro.", "Samstag|eintausendzweihundert Euro", "Sonntag|200 Euro"),
]  # fmt: skip

each_language = pytest.mark.parametrize("code", CODES)


@each_language
def test_one_moment_is_told_from_an_answer(code):
    assert misjudged(vocabulary.asks_caller_to_wait, code, WAITS[code], ANSWERS[code]) == []


@each_language
def test_an_idle_prompt_is_told_from_an_answer(code):
    def prompts(text, code):
        return stock_phrases.asks_if_caller_is_there(text, code) or stock_phrases.only_calls_out(text, LINE, code)

    assert misjudged(prompts, code, PROMPTS[code], f"{ANSWERS[code]}|{WAITS[code]}|{GREETINGS[code]}") == []


def is_a_mailbox(text, code):
    return stock_phrases.is_a_mailbox(text, code, has_beeped=False)


@each_language
@pytest.mark.parametrize(
    ("rule", "own", "others"),
    [
        (stock_phrases.greets, GREETINGS, (NOTICES, ANNOUNCEMENTS)),
        (stock_phrases.is_a_notice, NOTICES, (GREETINGS,)),
        (is_a_mailbox, MAILBOXES, (GREETINGS, NOTICES)),
        (stock_phrases.is_an_announcement, ANNOUNCEMENTS, (GREETINGS, NOTICES)),
        (stock_phrases.says_goodbye, GOODBYES, (GREETINGS, WAITS)),
        (stock_phrases.hands_over, TRANSFERS, (MONEY_MOVES, WAITS)),
    ],
    ids=["greeting", "notice", "mailbox", "announcement", "goodbye", "transfer"],
)
def test_a_stock_phrase_is_told_from_the_others(code, rule, own, others):
    assert misjudged(rule, code, own[code], "|".join(each[code] for each in (ANSWERS, *others))) == []


@pytest.mark.parametrize(
    ("code", "prompts", "waits"),
    [
        ("es", "Segue usted ahí.|¡Sigue usted ahí!", "Un momento voy a comprobarlo."),
        ("fr", "et de vous toujours là.|Aide-vous toujours là.|Allô, vous m'entendez.", "En instants, s'il vous plaît."),
        ("pt", "você ainda está ali.|Você ainda estáre?", "O momento vou verificar isso."),
        ("it", "e ancora in linea.|ci sei ancora|pronto mi sente", "un momento controllo subito"),
    ],
)  # fmt: skip
def test_a_stock_phrase_is_known_as_whisper_wrote_it_from_a_phone_line(code, prompts, waits):
    assert misjudged(lambda text, _: stock_phrases.only_calls_out(text, LINE, code), code, prompts, ANSWERS[code]) == []
    assert misjudged(vocabulary.asks_caller_to_wait, code, waits, "") == []


@each_language
def test_a_murmur_is_told_from_an_objection(code):
    murmurs, objections = MURMURS[code]
    assert misjudged(vocabulary.is_murmur, code, murmurs, objections) == []
    assert misjudged(vocabulary.objects, code, objections, murmurs) == []


@pytest.mark.parametrize(("code", "heard", "found", "absent"), VALUES)
def test_a_value_is_found_however_it_is_written_and_no_other_is(code, heard, found, absent):
    assert misjudged(lambda wanted, _: contains(heard, wanted, code), code, found, absent) == []


@pytest.mark.parametrize(
    ("code", "open_", "whole"),
    [
        ("es", "Tenemos una mesa y|Es para el", "Es para él.|Es para mí.|No sé por qué.|La opción Y."),
        ("fr", "Nous avons une table et|C'est pour la", "Je suis là.|Prenez-le.|Je ne sais pas où."),
        ("pt", "Temos uma mesa e|Fica perto do", "Pois é.|Pode levá-la.|É a fila A."),
        ("it", "Abbiamo un tavolo e|Si trova nel", "Ecco dov'è.|Si trova là."),
        ("de", "Wir haben einen Tisch und|Das geht nicht, weil", "Ich rufe Sie an.|Das passt, oder?|Ich mache das."),
    ],
)
def test_a_sentence_is_open_only_on_a_word_that_ends_none(code, open_, whole):
    assert misjudged(vocabulary.is_unfinished, code, open_, whole) == []


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("es", "La Dra. Ruiz llega a las 9 a. m. del lunes. ¿Le va bien?"),
        ("fr", "M. Petit arrive lundi. Cela vous va ?"),
        ("pt", "A Dra. Lima chega cedo. Pode ser?"),
        ("it", "Il dott. Neri arriva lunedì. Va bene?"),
        ("de", "Dr. Weber kommt am 3. März um 7. Passt das?"),
    ],
)
def test_an_abbreviation_ends_no_sentence(code, text):
    assert len(sentences_of(text, code)) == 2


@pytest.mark.parametrize(
    ("code", "safe", "suspect"),
    [
        ("pt", "Um momento, por favor.|Como posso ajudar?", "Quatro e depois oito.|Meia.|O final é|Dezasseis."),
        ("it", "Un attimo, per favore.|Grazie mille, ci sei ancora?", "Quattro e poi otto.|Sei e basta.|Finisce con|Quattromilaotto."),
        ("en", "Here is a similar offer.", "Four and then eight."),
    ],
)  # fmt: skip
def test_speech_that_may_give_a_pin_away_is_not_cleared(code, safe, suspect):
    assert misjudged(lambda text, _: suspicion_of(text, Secrets({"pin": "4821"}), code), code, suspect, safe) == []


@each_language
def test_the_rules_know_each_line_of_the_file_for_what_it_is(code):
    language = language_for(code)
    lines, agent = language.lines, language.agent
    replies = "|".join([*agent.replies, *agent.short_replies, agent.found])
    murmurs = [lines.hum, lines.murmur, lines.yeah, lines.right, lines.okay, agent.murmur, language.experiments.murmur]
    cases = [
        (vocabulary.is_murmur, "|".join(murmurs), replies),
        (vocabulary.objects, f"{lines.interruption}|{lines.never_mind}|{language.experiments.interruption}", ""),
        (vocabulary.asks_caller_to_wait, agent.filler, replies),
        (vocabulary.starts_afresh, agent.afresh, replies),
        (stock_phrases.greets, agent.greeting, replies),
        (stock_phrases.asks_if_caller_is_there, f"{agent.prompt}|{lines.can_you_hear_me}", replies),
        (stock_phrases.says_goodbye, f"{agent.goodbye}|{lines.wrong_number}", replies),
        (lambda text, _: matches(text, lines.hears_me, code), agent.pick_up, f"{agent.greeting}|{agent.prompt}"),
    ]
    assert [text for rule, yes, no in cases for text in misjudged(rule, code, yes, no)] == []
