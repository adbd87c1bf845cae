# Runs in place of the daemon, under its unit, and says what it may do there.
use strict;

sub try_to {
	my ($what, $worked) = @_;
	print "$what: ", $worked ? "ok" : $!, "\n";
}

try_to("open $_", open(my $device, "+<", $_)) for glob "/dev/probe-*";
try_to("write $_", open(my $file, ">", "$_/probe")) for qw(/var/lib/roomgate /var/open-to-all);
try_to("read $_", open(my $file, "<", $_)) for qw(/etc/roomgate/fog-password /var/lib/roomgate/models/probe.model);

# The argument is adjtimex's number. With all fields zero, it only reads.
my $timex = "\0" x 512;
try_to("adjtimex", syscall($ARGV[0] + 0, $timex) >= 0);
