% Candidates that a learner might try. Only the last covers every positive and no negative.
wilts(P) :- thirsty(P).
wilts(P) :- grows_in(P, south).
wilts(P) :- grows_in(P, Bed), sunny(Bed).
wilts(P) :- grows_in(P, Bed), grows_in(Other, Bed), P \= Other, waters(_, Other).
wilts(P) :- thirsty(P), grows_in(P, Bed), sunny(Bed).
wilts(P) :- thirsty(P), grows_in(P, Bed), sunny(Bed), \+ waters(_, P).
