# Sorts, groups and formats records. The argument scales the changes of case (Perl_pp_uc).
use strict;
use warnings;

my $percent = shift;
my $text = 'abcdefghij' x 1000;
my $length = 0;

for (1 .. 60) {
    my @records = map { { id => $_ * 7919 % 10007, name => "item-$_" } } 1 .. 2000;
    my (%groups, @lines);
    for my $record (sort { $a->{id} <=> $b->{id} } @records) {
        $groups{ substr $record->{name}, 0, -1 } += $record->{id};
        push @lines, sprintf '%s,%d', $record->{name}, $record->{id};
    }
    $length += length join "\n", @lines;
    $length += length uc $text for 1 .. $percent;
}
