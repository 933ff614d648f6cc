% Two families. Popper is to learn what an aunt is.

parent(ida, ada). parent(ida, bea). parent(ida, col).
parent(ada, eve). parent(ada, fin). parent(col, gus).
parent(joe, kay). parent(joe, len). parent(len, max). parent(kay, nia).

sibling(ada, bea). sibling(bea, ada). sibling(ada, col). sibling(col, ada).
sibling(bea, col). sibling(col, bea). sibling(eve, fin). sibling(fin, eve).
sibling(kay, len). sibling(len, kay).

female(ida). female(ada). female(bea). female(eve). female(kay). female(nia).
