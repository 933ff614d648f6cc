% The benchmark's peer: scores rules the way a learner's Prolog tester does.
%
%   swipl -O score.pl -- FOLDER SECONDS
%
% Takes the rules of FOLDER in a seeded random order until SECONDS of CPU time have passed. Prints
% "number positives negatives" for each, then "seconds S". A rule is compiled, runs in the order
% written, and stops at its first proof for each example. Loading is not timed.
:- initialization(main, main).
:- dynamic pos/1, neg/1, covered/1.

main([Folder, Limit]) :-
    atom_number(Limit, Seconds),
    forall(clause_in(Folder, 'bk.pl', Fact), store(background, Fact)),
    forall(clause_in(Folder, 'exs.pl', Example), store(user, Example)),
    findall(Rule, (clause_in(Folder, 'rules.pl', Rule), Rule \= (:- _)), Rules),
    shuffled(Rules, Queue),
    garbage_collect,
    Start is cputime,
    once(( member(Number-Next, Queue),
           report(Number, Next),
           cputime - Start >= Seconds
         ; true
         )),
    Spent is cputime - Start,
    format("seconds ~6f~n", [Spent]).

clause_in(Folder, Name, Clause) :-
    directory_file_path(Folder, Name, Path),
    setup_call_cleanup(open(Path, read, Stream, [encoding(utf8)]),
                       next_clause(Stream, Clause),
                       close(Stream)).

next_clause(Stream, Clause) :-
    repeat,
    read_term(Stream, Term, []),
    (   Term == end_of_file
    ->  !, fail
    ;   Clause = Term
    ).

store(Module, (:- Directive)) :-
    !,
    (   Directive =.. [Declaration, Relations],
        memberchk(Declaration, [dynamic, discontiguous, multifile])
    ->  dynamic(Module:Relations)
    ;   true
    ).
store(Module, Fact) :-
    assertz(Module:Fact).

shuffled(Rules, Queue) :-
    findall(Number-Rule, nth1(Number, Rules, Rule), InOrder),
    set_random(seed(7)),
    random_permutation(InOrder, Queue).

report(Number, (Head :- Body)) :-
    assertz((covered(pos) :- pos(Head), \+ \+ background:Body)),
    assertz((covered(neg) :- neg(Head), \+ \+ background:Body)),
    aggregate_all(count, covered(pos), Positives),
    aggregate_all(count, covered(neg), Negatives),
    retractall(covered(_)),
    format("~d ~d ~d~n", [Number, Positives, Negatives]).
