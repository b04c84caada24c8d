zklock-bench(1)

# NAME

zklock-bench - time a distributed lock on a real store, and check it as it runs

# SYNOPSIS

*zklock-bench* [_option_...] [_url_]

# DESCRIPTION

*zklock-bench* starts processes on this host, each with its own session and a
number of _clients_. Every client takes a lock, holds it and releases it, over
and over, until the time is up. A client is a thread or, in an event loop, one
claim after another.

Each grant is checked in memory that the processes share. Conflicting holders
must never overlap, and each exclusive holder's token must be larger than all
before it. Stock must fall by exactly what was taken.

The run loads the store as hard as it can, so other users of the store will
notice. On a terminal it shows its progress. Ctrl-C ends it early and prints the
results so far.

# OPTIONS

A _time_ reads as *1.5* (seconds), *500ms* or *2m*.

*-u*, *--url* _url_
	The store. The default is *$ZKLOCK_URL*.

*-p*, *--processes* _n_
	Processes, up to 1,000. The default is 1.

*-t*, *--threads* _n_
	Clients in each process: up to 10,000 threads or, in an event loop, a
	million claims in all. The default is 1.

*-l*, *--locks* _n_
	Names, up to a million. The default is 1. Clients are spread evenly over
	the names and keep to them; if there are more names than clients, each
	cycle picks one at random.

*-H*, *--hold* _time_
	How long each grant is held. The default, 0, shows the lock's own cost.

*-d*, *--duration* _time_
	How long each recipe runs. The default is 5 seconds.

*-w*, *--workload* _name_
	*exclusive*, the default, is a plain lock.

	*shared* mixes readers with *--writers* _percent_ of writers (10).

	*semaphore* admits *--limit* _n_ holders at once (3).

	*multi* takes *--set-size* _n_ neighbouring names at once (all, up to 3).

	*stock* takes one item in each cycle, and has no hold.

	*election* stands for leader, leads for the hold, and resigns.

*-i*, *--interface* _name_
	*blocking*, the default, calls *zklock_acquire*(3) in threads.

	*callbacks* calls *zklock_request*(3), and is told on the library's thread.

	*descriptor* polls *zklock_descriptor*(3), and runs everything on one
	thread.

	The last two never wait for a release. They have the first three workloads
	and the *zklock* recipe.

*-r*, *--recipe* _list_
	What to time, one after another; see *RECIPES*. The default is *zklock*.

*-c*, *--compare*
	The same as *--recipe zklock,nowait,baseline*.

*--prefix* _name_
	Names are _name_/_workload_-_n_. The default is *zklock-bench*. Two stock
	runs at once need different prefixes.

*--json*
	Print one line of JSON in place of the tables.

*--trace*
	Print each grant on standard error.

*-h*, *--help*, *-V*, *--version*
	Print the options or the version.

# RECIPES

*zklock*
	The library. Each release waits for the store to confirm it.

*nowait*
	The library, with releases that do not wait.

*baseline*
	The exclusive lock that people write by hand. On ZooKeeper it is one
	ephemeral node that every waiter watches. On Redis it is SET NX PX, retried
	every 10 ms, and a script that compares and deletes. On SQL it is the insert
	of a primary key, retried every 10 ms.

	Except on ZooKeeper, each thread has its own connection. The baseline
	ignores *--prefix*, so run one at a time on a store. On SQL it creates and
	drops the table zklock_bench_baseline. It has no TLS on MySQL.

*unlocked*
	No lock at all. With a hold and two clients, it shows that the check fails.

# OUTPUT

The first table has a row for each recipe. The JSON names are in brackets.

*cycles/s* (cycles_per_second)
	Grants in a second, over all clients.

*p50*, *p90*, *p99*, *worst* (wait_ms)
	The time from asking to holding. Percentiles are good to 1%. The worst
	includes waits that were still going on at the end, so that a starved client
	shows.

*share %* (share_percent)
	The least and the most of the grants that went to one client.

*req/grant* (requests_per_grant)
	Requests sent to the store for each grant. For the library they are those of
	*zklock_get_stats*(3), where one request can be several SQL statements, and
	watches and polls are left out. For the baseline they are its commands.

*held* (most_held)
	The most claims that were held at one moment.

*violations* (violations)
	Broken promises. The first is explained on standard error.

The second table gives each client's share, or each process's if there are more
than 32 clients. The JSON always has every client, in grants_by_client.

# EXIT STATUS

*0*
	All went well.

*1*
	A violation.

*64*
	Bad usage, or a bad URL or prefix.

*69*
	The store failed or refused, or a hold was lost.

*70*
	One of the processes was killed.

*71*
	Out of memory, processes or threads.

*74*
	The results could not be written.

# ENVIRONMENT

*ZKLOCK_URL*
	The store, unless the command line names one.

*ZKLOCK_MODULE_DIR*
	Where the modules of the stores and the baselines are, if they are not
	installed.

# EXAMPLES

Sixteen processes that each hold for a millisecond, beside the baseline:

	zklock-bench --compare --processes 16 --hold 1ms zk://zk1:2181,zk2:2181/test

Ten thousand waiters on one lock, driven by one thread:

	zklock-bench --interface descriptor --threads 10000

A hundred thousand locks held by one session:

	zklock-bench -i descriptor -t 100000 -l 100000 --hold 1m --duration 30s

# NOTES

Stock is never deleted, so the stock workload leaves one small value for each
name. A Redis that has just started grants nothing for up to a minute; the run
waits for that, and does not count it.

# SEE ALSO

*zklock*(1), *zklock*(3)
