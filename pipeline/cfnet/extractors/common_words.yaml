# Everyday words of widely used languages, written by a language model. A text encoder that learned a
# language has most of its words in its vocabulary whole. Characters stand for words in zh and ja.
en: because always never people think something would should little through
es: porque también siempre nunca trabajo tiempo después entonces puede tiene
fr: parce toujours jamais beaucoup travail aussi depuis peut comme était
de: nicht immer vielleicht arbeit weil auch schon wieder können etwas
it: perché sempre anche lavoro molto questo dopo essere ancora quando
pt: porque também sempre trabalho muito depois ainda fazer quando não
nl: omdat altijd nooit mensen werk veel hebben kunnen alleen niet
sv: alltid aldrig mycket också efter eller något skulle bara inte
pl: ponieważ zawsze nigdy bardzo tylko jeszcze może pracy teraz jest
ru: потому всегда никогда очень только может время после когда если
uk: тому завжди ніколи дуже тільки може також після коли якщо
el: γιατί πάντα ποτέ πολύ μόνο μπορεί είναι μετά όταν αλλά
tr: çünkü zaman çok sadece sonra için daha değil kadar ancak
ar: لأن ولكن أيضا العمل الناس بعد عندما يمكن فقط الذي
fa: چون همیشه بسیار فقط مردم برای است باید اما وقتی
he: תמיד מאוד אבל עבודה אנשים אחרי יכול כאשר יותר לא
hi: क्योंकि बहुत लेकिन काम लोग बाद सकता नहीं समय कुछ
bn: কারণ খুব কিন্তু কাজ মানুষ পরে পারে সময় কিছু এবং
id: karena selalu tidak sangat hanya setelah bisa orang tetapi sudah
vi: không nhưng người được nhiều cũng việc những luôn nghĩ
ko: 그리고 하지만 때문에 있다 없다 우리 많이 그러나 모든 함께
zh: 们 这 说 觉 么 没 还 为 时 对
ja: 気 対 様 経 実 関 続 働 込 変
