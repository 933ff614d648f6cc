% A peer, as peers.py describes: scores rules the way a learner's Prolog tester does.
%
%   swipl -O score.pl -- FOLDER POSITIONS
%
% A rule is compiled, runs in the order written, and stops at its first proof for each example.
:- initialization(main, main).
:- dynamic pos/1, neg/1, covered/1, wanted/1, sampled/2.

main([Folder, Positions]) :-
    set_stream(user_output, buffer(line)),
    forall(clause_in(Folder, 'bk.pl', Fact), store(background, Fact)),
    forall(clause_in(Folder, 'exs.pl', Example), store(user, Example)),
    forall(csv_read_file_row(Positions, row(Position), []), assertz(wanted(Position))),
    forall((rule_in(Folder, Position, Rule), wanted(Position)), assertz(sampled(Position, Rule))),
    garbage_collect,
    print_line("", []),
    forall((wanted(Position), sampled(Position, Rule)), report(Rule)).

print_line(Format, Arguments) :-
    statistics(process_cputime, Now),
    format(Format, Arguments),
    format("~6f~n", [Now]).

rule_in(Folder, Position, Rule) :-
    call_nth((clause_in(Folder, 'rules.pl', Rule), Rule \= (:- _)), Number),
    Position is Number - 1.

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

report((Head :- Body)) :-
    assertz((covered(pos) :- pos(Head), \+ \+ background:Body)),
    assertz((covered(neg) :- neg(Head), \+ \+ background:Body)),
    aggregate_all(count, covered(pos), Positives),
    aggregate_all(count, covered(neg), Negatives),
    retractall(covered(_)),
    print_line("~d ~d ", [Positives, Negatives]).
