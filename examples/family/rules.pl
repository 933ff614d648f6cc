married(X, Y) :- parent(X, Child), parent(Y, Child).
parent(X, Y) :- married(X, Spouse), parent(Spouse, Y).
lives_in(X, Y) :- parent(Parent, X), lives_in(Parent, Y).
lives_in(X, york) :- parent(ada, X).
