# French. Written by a language model, and not validated by speakers or against coded data.
contrast: [mais, par contre, pourtant, cependant, toutefois, quand même, même si, bien que, malgré, sauf,
  alors que, en revanche, en même temps, d'un autre côté]
uncertainty: [peut-être, peut être, probablement, sans doute, je pense, je crois, je suppose, j'imagine,
  sais pas, chais pas, pas sûr, pas sûre, pas certain, pas certaine, dépend, il se peut]
fillers: [euh, heu, hm, hum, mm, ah, ben, bah, bof, enfin, tu sais, vous savez, je veux dire, disons,
  comment dire]
softeners: [un peu, un petit peu, plutôt, en quelque sorte, une sorte de, une espèce de, parfois, des fois,
  plus ou moins, juste, quelque chose comme ça]
obligation: [devrais, devrait, devrions, dois, doit, faut, faudrait, fallait, censé, censée, obligé,
  obligée, besoin de]
wishing: [aimerais, aimerait, voudrais, voudrait, voulais, pourrais, pourrait, souhait*, espère, envie de,
  essaie, essaye, essayer, essayé]
negation: [non, pas, jamais, rien, ni, aucun, aucune]
reluctance: [coupable, culpabilis*, procrastin*, repouss*, évit*, hésit*, du mal, paresse*, flemme, peur,
  difficile, dur, trop, arrêter, arrêté, malheureusement]
conviction: [absolument, certainement, toujours, bien sûr, tout à fait, évidemment, adore, tous les jours,
  chaque jour, tous les matins]
