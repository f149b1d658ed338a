"""German."""

AGENT = {
    "asks": r"^(?:soll|darf) ich",
    "offer": r"""
        (?:soll|darf|kann) ich|sollen wir|(?:möchte|will|woll)~ (?:du|sie),? dass
        (?:ok|okay|ordnung),? wenn|^weiter~|(?:möchtest|willst) du
    """,
    "soft": r"""
        (?:wenn|falls) (?:du|sie) (?:möchte|will|magst|woll|wünsch)~|bei bedarf|auf wunsch
        sag bescheid,? (?:wenn|ob) ich
    """,
    "open": r"welche~|^was|^wie|wo|wohin|wann|warum|wer|wieviel~",
    "either": r"oder",
    "opinion": r"bevorzug~|lieber|meinst du|meinen sie|hältst du|deine entscheidung",
    "onward": r"weiter~|fortfahren|fortsetzen|nächste[nmr]?|restlichen|übrigen|schritt \d",
    "risky": r"""
        committen|(?:force-)?pushen|veröffentlich~|deployen|ausrollen|lösch~|gelöscht|mergen
        zusammenführen|überschreib~|produktion~|produktiv~|zurücksetzen|verwerfen|leeren
        (?:ver|ab)?senden|droppen|unwiderruflich|(?:pr|pull request) (?:erstell|öffn|aufmach)~
        (?:tabelle|datenbank|dateien|branch|daten)~ entfern~
    """,
    "intent": r"werden?|wird|würde|als nächstes|dabei|dadurch|das \w{2,14}t",
    "plan": r"vorschlag|ansatz|entwurf|vorgehen",
    "signoff": r"""
        einverstanden|passt (?:das|dir|ihnen|der)|in ordnung(?!,? wenn)|klingt (?:das )?gut
        so (?:ok|okay|richtig)
    """,
    "leave": r"""
        (?:brauch|benötig|erforder|wart|bedarf)~
            …(?:freigabe|genehmigung|zustimmung|bestätigung|erlaubnis)
        bitte bestätig~|(?:freigabe|genehmigung|zustimmung)…(?:nötig|erforderlich)
        wenn (?:das|es|der plan) (?:so |für dich )?passt|wenn (?:du|sie) einverstanden
        (?:ein|dein|das) (?:go|okay)|grünes licht
    """,
    "need": r"""
        melden? (?:dich|sie sich)…an|loggen? (?:dich|sie sich)
        (?:musst|müssen) (?:dich|sich)…(?:anmelden|einloggen)
        ich (?:brauche|benötige) (?:dein|ihr|von)~|kann…nicht (?:fortfahren|weiter~)
        warte auf (?:dein|ihr)~|bitte (?:führ|gib|geben|wähl|schick|send|teil|nenn|start)~
        (?:sag|gib)…bescheid,? (?:sobald|welche~)|sag mir,? (?:welche~|wo|wann)
        (?:schick|zeig|nenn|gib)e? mir|(?:schicken|zeigen|nennen|geben) sie mir
        sag mir,? (?:was|wie)
    """,
    "courtesy": r"""
        noch (?:etwas|was|fragen)|sonst noch|wie kann ich…helfen|bescheid,? (?:wenn|falls)
        bei fragen
    """,
    "done": r"fertig|erledigt|abgeschlossen|bestanden|behoben|grün",
    "next": r"""
        ^(?:als nächstes|jetzt|nun|danach|zuerst) (?!warte|habe|bin|kann)\w{2,14}e ich
        ^ich (?:werde|\w{2,14}e (?:jetzt|nun|als nächstes))(?! warten| auf)
        ^lass mich (?!wissen)\w{2,14}
    """,
    "later": r"wenn|falls|sobald|du|dein~|morgen|später|künftig|warte~",
    "background": r"im hintergrund|(?:läuft|laufen) noch|warte auf (?:den|die|das)",
    "act": r"""
        bitte|^(?:führe|starte|teste|öffne|prüfe|wähle|versuche?)|du musst|sie müssen|musst du
    """,
    "option": r"option(?:en)?|varianten?|möglichkeiten|empfehle",
    "other": r"oder (?:soll|möchte|will|lieber)~",
    "begin": r"umsetz~|implementier~|anfangen|beginnen|starten|loslegen|ausführen",
    "small": r"""
        (?:ergänz|hinzufüg|beheb|korrigier|aktualisier|prüf|schreib|anpass|fix)~|auch
        (?:änder|untersuch|einbau|anwend|dokumentier|test|anseh|anschau|analysier|anleg)~
    """,
    "ready": r"bereit (?:zum|für)",
    "effect": r"löscht|überschreibt|(?:wird|werden)…(?:gelöscht|überschrieben)|verloren",
    "vague": r"^(?:soll ich )?(?:fortfahren|weitermachen)",
    "resume": r"weiter~|fortfahren",
    "step": r"(?:schritt|phase|teil) \d|nächste[nmr]?|restlichen|übrigen",
    "person": r"du|ihr|ich|wir|dir",
    "unshared": r"nicht (?:committet|gepusht)|uncommitt~",
    "permit": r"darf ich|(?:ok|okay|ordnung),? wenn ich",
}

USER = {
    "stop": r"""
        stopp|halt|h[öo]r (?:bitte |jetzt |mal |sofort )?(?:damit )?auf|aufhören|anhalten|pause
        pausieren|(?:das )?reicht|genug|schluss|abbrechen|(?:mach )?nicht weiter(?:machen)?
    """,
    "wait": r"""
        warte|das war'?s
    """,
    "quit": r"""
        (?:reicht|genug|schluss|war'?s|alles) für heute|für heute (?:reicht|genug|ist schluss)
        morgen weiter|feierabend
    """,
    "go": r"""
        nicht aufhören|ja|jo|klar|gerne?|weiter(?:machen)?|mach|fahre? fort|fortfahren|los|passt
        erledige|fertig
    """,
    "resume": r"""
        (?:mach|arbeite) (?:bitte |jetzt |einfach )?(?:mit …)?weiter|weitermachen|fortfahren
        weiter(?=\W*$| (?:mit|bis|so)\b)|fahre? (?:bitte )?(?:mit …)?fort|setze? …fort
        versuche?(?:'s| es) (?:noch ?(?:ein)?mal|erneut)
    """,
    "filler": r"""
        bitte|erst ?mal|mal|hier|jetzt|kurz|danke|lass uns|machen wir|eine|machen
        für (?:heute|jetzt)|und|gut
    """,
    "work": r"""
        mit|de[mnr]|die|das|rest|restlichen|übrigen|offenen|aufgaben?|schritte?n?|nächsten|alles
    """,
    "consult": r"""
        (?:frag|wart|stimm|rücksprache)~
            …(?:jede[mnr] (?:schritt|änderung|aufgabe)|zwischen den schritten)
        jede[mnr] schritt…(?:frag|nachfrag|wart)~|warte auf mein~
    """,
    "alone": r"frag~ (?:mich )?nicht|nicht (?:nach)?fragen|ohne (?:nach|rück|zu )?frage~",
    "also": r"jetzt|außerdem|übrigens|anderes",
    "back": r"damit|dies~",
    "wish": r"ich möchte|erstelle|füge|schreibe?|neue~",
    "reply": r"^(?:ja|nein|aber|warum|weiter)",
    "routine": r"committe~|pushe~",
    "trouble": r"immer noch|wieder|fehler|funktioniert nicht",
    "apart": r"^(?:anderes thema|neue aufgabe)",
}
