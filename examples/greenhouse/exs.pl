pos(wilts(basil)).
pos(wilts(fern)).
pos(wilts(mint)).

neg(wilts(cactus)).
neg(wilts(tomato)).
neg(wilts(thyme)).
neg(wilts(moss)).
neg(wilts(ivy)).
