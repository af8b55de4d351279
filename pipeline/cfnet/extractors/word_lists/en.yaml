# English. Written by a language model, and not validated by speakers or against coded data.
contrast: [but, however, though, although, yet, whereas, except, despite, instead, on the other hand,
  at the same time, even if, still]
uncertainty: [maybe, perhaps, probably, possibly, might, i guess, i suppose, i think, not sure,
  not really sure, don't know, don't really know, do not know, do not really know, unsure, depends]
fillers: [uh, um, er, erm, hm, ah, mm, you know, i mean, well, let's see, let me see, let's think,
  let me think]
softeners: [kind of, kinda, sort of, a bit, a little bit, a little, somewhat, somehow, sometimes,
  or something, or whatever, just]
obligation: [should, shouldn't, ought, must, supposed to, need to, needs to, have to, has to, had to,
  got to, gotta]
wishing: [wish, wished, hope, hopefully, would, could, i'd, want to, wanted to, try, trying, tried]
negation: [no, not, never, nothing, neither, nor, cannot, "*n't"]
reluctance: [guilt, guilty, procrastinat*, put off, putting off, put * off, putting * off, avoid*, hesita*,
  struggl*, lazy, afraid, difficult, hard, too much, too many, stop, stopped, quit, unfortunately]
conviction: [definitely, absolutely, certainly, always, of course, for sure, love, every day, every morning]
