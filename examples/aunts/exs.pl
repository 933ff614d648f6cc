pos(aunt(bea, eve)).
pos(aunt(bea, fin)).
pos(aunt(ada, gus)).
pos(aunt(kay, max)).

neg(aunt(col, eve)).
neg(aunt(len, nia)).
neg(aunt(ada, eve)).
neg(aunt(ida, gus)).
neg(aunt(kay, fin)).
neg(aunt(eve, gus)).
