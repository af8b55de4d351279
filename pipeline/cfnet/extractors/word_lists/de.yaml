# German. Written by a language model, and not validated by speakers or against coded data.
contrast: [aber, jedoch, allerdings, obwohl, trotzdem, dennoch, trotz, außer, sondern, stattdessen,
  andererseits, auf der anderen seite, gleichzeitig, auch wenn, wobei]
uncertainty: [vielleicht, wahrscheinlich, möglicherweise, eventuell, vermutlich, ich glaube, glaube ich,
  ich denke, denke ich, nicht sicher, nicht ganz sicher, weiß nicht, weiß es nicht, weiß ich nicht,
  keine ahnung, unsicher, kommt darauf an, kommt drauf an, jein]
fillers: [äh, ähm, öh, öhm, ehm, hm, mm, ah, tja, naja, na ja, ich meine, weißt du, mal sehen]
softeners: [irgendwie, ein bisschen, ein wenig, eigentlich, eher, quasi, sozusagen, manchmal, halt,
  mehr oder weniger, oder so]
obligation: [sollte, sollten, soll, muss, müssen, müsste, müssten, musste]
wishing: [wünsche, wünschte, hoffe, hoffentlich, würde, könnte, möchte, hätte gern, hätte gerne, will,
  wollte, versuch*]
negation: [nein, nee, nicht, nie, niemals, nichts, kein*, weder]
reluctance: [schuld*, schlechtes gewissen, aufschieb*, aufgeschoben, vermeid*, zöger*, faul, angst,
  schwer, schwierig, zu viel, zu viele, aufhören, aufgehört, leider]
conviction: [definitiv, absolut, immer, natürlich, selbstverständlich, auf jeden fall, ganz bestimmt,
  liebe, jeden tag, jeden morgen]
