# Spanish. Written by a language model, and not validated by speakers or against coded data.
contrast: [pero, sin embargo, aunque, aun así, a pesar de, en cambio, no obstante, excepto, sino,
  por otro lado, por otra parte, al mismo tiempo, a la vez]
uncertainty: [quizá, quizás, tal vez, a lo mejor, probablemente, posiblemente, puede que, puede ser, creo,
  supongo, me parece, no sé, no lo sé, no estoy seguro, no estoy segura, depende]
fillers: [eh, em, ehm, hm, mm, ah, pues, o sea, a ver, digamos, es decir, sabes]
softeners: [un poco, un poquito, más o menos, como que, una especie de, a veces, de alguna manera,
  o algo así, simplemente, solo, sólo]
obligation: [debería, deberíamos, debo, debe, tengo que, tiene que, tenía que, tendría que, hay que,
  necesito, se supone que]
wishing: [ojalá, me gustaría, quisiera, querría, quiero, quería, podría, espero, intent*, trato de,
  tratar de]
negation: [no, nunca, jamás, nada, nadie, ni, tampoco, ningún, ninguna, ninguno]
reluctance: [culpa, culpable, procrastin*, pospon*, aplaz*, evit*, dudo, dudas, me cuesta, pereza, flojera,
  miedo, difícil, demasiad*, dejar de, dejarlo, por desgracia, desafortunadamente]
conviction: [definitivamente, absolutamente, siempre, por supuesto, desde luego, sin duda, claro que,
  me encanta, todos los días, cada día, cada mañana]
