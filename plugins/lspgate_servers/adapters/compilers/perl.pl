# Runs `perl -c` on each file. A fault in another file, or a module that is not found, leaves the
# file unknown.
use strict;
use warnings;
use File::Basename qw(dirname);
use IPC::Open3 qw(open3);

for my $file (@ARGV) {
    # Below lib, a module's neighbours would hide the installed modules of the same name.
    my @own = ("lib", "t/lib", ".", $file =~ m{^(.*/lib)/} ? $1 : dirname $file);
    open my $source, "<", $file or next;
    my @taint = (<$source> // "") =~ /^#!.*perl\S* +-\w*([Tt])/ ? "-$1" : ();
    my @includes = map "-I$_", @own, "local/lib/perl5", split /:/, $ENV{PERL5LIB} // "";
    my $pid = open3(my $in, my $out, undef, $^X, @taint, @includes, "-c", $file);
    close $in;
    my @said = <$out>;
    waitpid $pid, 0;
    my ($failed, $cause, $refusal, @found) = ($?);
    for (@said) {
        $refusal = $1 if /^(".*" is not exported by .*)/;
        my ($words, $at, $line, $near) = /^(.*?) at (.+?) line (\d+)(, near .*)?/ or next;
        next if $words =~ /^(BEGIN failed|BEGIN not safe|Subroutine \S+ redefined|Name ".*" used only once|\s)/;
        $cause //= "$1. Install it, or mend the name" if $words =~ /^(Can't locate \S+ in \@INC)/;
        $cause //= "$at:$line: $words" if $failed && ($at ne $file && $words !~ /^Can't continue/ || $words =~ /^Compilation failed in require/);
        $words = $refusal if $refusal && $words =~ /^Can't continue/;
        $words .= $near // "";
        push @found, "$file:$line:1: " . ($failed ? "error" : "warning") . ": $words" if $at eq $file;
    }
    $cause //= $said[0] // "perl failed" if $failed && !@found;
    print $cause ? "$file:1:1: unknown: $cause\n" : map "$_\n", @found, "judged $file";
}
