"""Whisper goes on in the style of the text that it is given."""

# A prompt in Chinese alone makes it translate English words. This one also sets the script.
MIXED = "嗯，我觉得这个 idea 很 interesting，but 我们需要 more time 来 check 一下。"
USUAL = {"zh": MIXED}
VERBATIM = {
    "zh": "呃，我我觉得这个 idea 嗯很 interesting，呃 but 就是我们我们需要 more time 啊，对对对。",
    "en": "Um, well, I I think, uh, it's it's a good, um, idea. Mm-hmm. Yeah, yeah.",
    "de": "Ähm, also ich ich glaube, äh, das das ist eine gute, ähm, Idee. Mhm. Ja, ja.",
    "es": "Eh, bueno, yo yo creo que, em, es es una buena, eh, idea. Ajá. Sí, sí.",
    "fr": "Euh, ben, je je pense que, euh, c'est c'est une bonne, hum, idée. Ouais, ouais.",
    "ja": "えーと、あの、私は私は、えー、いい、あの、考えだと思います。うん。はい、はい。",
    "tr": "Eee, şey, ben ben bence, ııı, bu bu iyi bir, eee, fikir. Hı hı. Evet, evet.",
    "vi": "Ờ, thì, tôi tôi nghĩ là, ừm, đó đó là một ý, ờ, hay. Ừ. Vâng, vâng.",
}


def prompt_for(language: str, verbatim: bool = False) -> str:
    return (VERBATIM if verbatim else USUAL).get(language, "")
