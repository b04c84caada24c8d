zklock(1)

# NAME

zklock - run commands under a lock that spans hosts, and inspect such locks

# SYNOPSIS

*zklock run* [_options_] _name_ *--* _command_...++
*zklock status*|*watch*|*leader* [_options_] _name_++
*zklock list* [_options_] [_prefix_]++
*zklock evict* [_options_] _name_ [_token_|_id_]++
*zklock stock* *get*|*set*|*take*|*give* [_options_] _name_ [_count_]++
*zklock doctor*|*init* [_options_]++
*zklock schema* [_store_]

# DESCRIPTION

*zklock run* is *flock*(1) for a cluster. Locks are kept in ZooKeeper, Redis or
an SQL database, and are granted in the order in which they were asked for. They
are the same locks that programs take with libzklock. The other subcommands show
and repair them.

A _name_ is 1 to 1,024 bytes, with */* between its levels. A leading */* is
ignored, so a name that starts with *-* can be written */-name*.

A _time_ is written *1.5* (seconds), *500ms*, *2m* or *1h30m*, up to 24 days.

A _url_ has one of these forms:

```
zk://host:2181,host:2181/root?lease_ms=15000
redis://host:6379/0
postgresql://user@host/db
mysql://user@host/db
sqlite:/path/to/file
```

# COMMON OPTIONS

Options may come before or after the subcommand and its operands.

*--url* _url_
	The store. The default is *$ZKLOCK_URL*.

*--user* _name_
	Who to log in as, in place of the URL's user.

*--password-file* _file_
	Take the password from the first line of _file_. Unlike a password in
	*--url*, it does not show in *ps*(1).

*--acl* _acl_
	The ACL of the ZooKeeper nodes that are created, such as
	*auth::cdrwa,world:anyone:r*.

*--lease* _time_
	How long a dead holder blocks others. The default is the URL's *lease_ms*,
	else 15s. A holder rides out an outage of a third of this.

*-w*, *--timeout* _time_
	Give up after this long. The default is 10s, but *run* waits for ever.

*--json*
	Print JSON, as described below. Not for *run* and *schema*.

*-v*, *--verbose*
	Log connections and progress on standard error.

*-h*, *--help*, *-V*, *--version*
	Show a subcommand's help, or the version.

# RUN

*run* waits for the lock, runs the command without a shell, and releases the
lock when the command has ended. The command has the caller's streams, terminal
and process group, so pipes and job control work as they do without *zklock*.
It finds the lock's name in *$ZKLOCK_NAME* and the fencing token in
*$ZKLOCK_TOKEN*. Each exclusive holder of a name has a larger token than all
before it.

On a terminal, a wait shows its place in the queue and who holds the lock.
Elsewhere *run* prints only errors, and a busy lock is not one.

*-x*, *-e*, *--exclusive*
	Hold the lock alone. This is the default.

*-s*, *--shared*
	Share the lock with other readers.

*--limit* _n_
	Let up to _n_ commands hold the lock at once. All must give the same _n_.

*-n*, *--nonblock*, *--nb*
	Give up at once if the lock is taken. The same as *--timeout 0*.

*-w*, *--timeout*, *--wait* _time_
	Give up if the lock is not granted in this time.

*-E*, *--conflict-exit-code* _n_
	Exit with _n_ in place of 75 on giving up.

*--connect-timeout* _time_
	Exit with 69 if the store has never answered in this time. The default is
	the *--timeout*, or 10s if that is 0 or absent. Once the store has answered,
	a wait outlasts outages.

*--min-hold* _time_
	Keep the lock until this long after the grant, even if the command ends
	sooner or fails. *zklock* stays running meanwhile. With *-n*, a job that
	cron starts on many hosts runs once, provided that they all start within
	this time. HUP, INT, QUIT or TERM cancels it.

*--max-hold* _time_
	End the command within this long of the grant, and exit with 76. KILL is
	sent at _time_, and TERM somewhat before.

*-k*, *--kill-after* _time_
	The time from TERM to KILL. See the next section.

*--note* _text_, *--label* _text_
	Shown by *status*. The label defaults to the command's name, without its
	arguments.

*-q*, *--quiet*
	Show no progress on a terminal.

## How the command is ended

The command and every process that it started are dead before anyone else is
granted the lock. They are sent TERM, then KILL. That includes processes that
ignore TERM, fork twice or start a session of their own, so a command cannot
leave a daemon behind.

The command ends, and leaves processes behind
	TERM after 100ms. KILL 5s later, or as *-k* says.

*zklock* is killed
	TERM at once. KILL 5s later, or as *-k* says.

The store is out of reach, or *zklock* is stopped
	KILL when 4% of the lease is left. TERM comes before that by 6% of the
	lease but 5s at most, or as *-k* says, up to 25%.

The lock is evicted
	TERM at once. KILL after the same time as in the last case.

*--max-hold* runs out
	KILL on time. TERM comes before that by 10% of the time but 5s at most, or as
	*-k* says, up to half of the time.

In every case KILL comes no later than when 4% of the lease is left. With the
default lease, a command that is cut off has 0.9s to act on TERM. To give it
more, raise *--lease*. A longer *-k* also does, but shortens the outage that
the command survives.

A stopped *zklock* stops renewing its lease. After Ctrl-Z, a job that is resumed
within a third of the lease goes on. Later than that the command may have been
ended, and *zklock* then exits with 76 when it is resumed.

The signals are sent by a second process, which *ps*(1) shows as *lock-guard*.
It has a session of its own and knows the deadline, so it acts even when the
whole job is killed or stopped. If the guard is killed, *zklock* kills the rest
and exits with 71. It needs Linux's _/proc_.

These cases are beyond it, and only the token protects against them:

- *evict* grants the lock to the next in line at once.
- If the guard is killed while *zklock* is dead or stopped, the command is
  killed but its descendants are not.
- A process of another user, as under *sudo*(8), may refuse signals, and one
  that is stuck in the kernel dies late. The lock is kept for them for as long
  as *zklock* can renew it. Write *sudo zklock run*, not *zklock run sudo*.
- Work that the command hands to a service, a container engine or another host
  is not its descendant.

## Signals

While the command runs, HUP, INT, QUIT, TERM, USR1, USR2, ALRM and WINCH are
passed on to it, and the lock is kept until it has ended. A signal from the
terminal reaches it once. One that a program sends to the whole process group
may reach it twice: directly, and by way of *zklock*.

During the wait, any of these but WINCH leaves the queue at once, unless the
caller ignores it, as *nohup*(1) does HUP.

# OTHER SUBCOMMANDS

In tables and messages, a byte that is not printable is shown as *\\x*_NN_.

*status* _name_
	Show the holders and waiters in order: mode, token, when each joined the
	queue, host, pid, label and note.

*list* [*-q*] [_prefix_]
	Show the locks that are held or waited for. *-q*, *--quiet* prints their
	names alone.

*watch* _name_
	Show the queue now and after each change, until interrupted. Changes in
	quick succession may show as one. Outages are reported on standard error.

*leader* [*-f*] _name_
	Show who leads an election, which is to say who holds the lock. *-f*,
	*--follow* goes on to show each new leader.

*evict* _name_ [_token_|_id_]
	Remove the holder, or the entry with that token or id. With several holders
	one must be named. A script should always name one, since the lock may have
	changed hands. The next in line is granted at once, possibly before the
	evicted holder has stopped. A dead holder needs no eviction: its entry goes
	when its lease runs out.

*stock* *get*|*set*|*take*|*give* _name_ [_count_]
	Read or change a count that is never oversold, and print how many are left.
	*take* and *give* move 1 unless told. *take* gets all or nothing.

*doctor*
	Check the URL, the connection, the lease that the store really grants, the
	rights to lock and read, unsafe settings and the clocks, and say what to
	change. It briefly takes a lock of its own. Warnings leave the exit status
	0; otherwise it is that of the first failure.

*init*
	Create the store's root, tables or keys. After a restart, flush or failover,
	a Redis or SQL store may grant nothing for up to 55s, until every earlier
	lease has run out. Meanwhile *run -n* finds every lock busy, and *doctor*
	says why. *init* ends that wait, so run it only when you are sure that no
	earlier holder is still at work.

*schema* [*postgresql*|*mysql*|*sqlite*]
	Print the SQL that creates the tables, for that store or the one in the URL.
	It does not connect.

# JSON

Each result is one line of ASCII. Errors go to standard error as text.

[[ *Subcommand*
:< *Result*
|  status
:  {name, holders: [_entry_], waiters: [_entry_]}
|  list
:  an array of those; with *-q*, of {name}
|  watch
:  as *status*, with time_ms, for each change
|  leader
:  {name, leader: _entry_ or null}; with *-f*, also time_ms
|  evict
:  {name, evicted: _entry_}
|  stock
:  {name, left, sold_out}
|  doctor
:  {ok, checks: [{check, result, detail}]}; result is ok, warning or failed
|  init
:  {ready}

An _entry_ has id, token, holds, mode (exclusive, shared or semaphore), limit,
claims, since_ms (Unix time), age_ms, host, pid, label and note. The token is a
string, because it can pass 2^53. An entry of another library has pid 0.

Text that is not valid UTF-8 shows U+FFFD for each stray byte, and a second
member, such as name_hex, has the exact bytes in hexadecimal.

# EXIT STATUS

*run* exits with the command's status, unless one of these applies.

*0*
	Success.

*1*
	Sold out, no leader, or nothing to evict.

*64*
	Bad usage, URL or name.

*65*
	Others use the name in another way: a different limit, naming or value.

*66*
	The password file cannot be read.

*69*
	The store is unreachable.

*70*
	An internal error.

*71*
	Out of memory, processes or descriptors, no _/proc_, or the guard was
	killed.

*74*
	The output could not be written, or a change of stock could not be
	confirmed. The change may have been made.

*75*
	The lock is busy, or the time ran out.

*76*
	The lock was lost before the command was seen to end, or *--max-hold* ran
	out.

*77*
	The store refused the credentials, or they lack a right.

*78*
	The store is set up so that it cannot keep a lock or a value.

*126*
	The command cannot be run.

*127*
	The command was not found.

*128+*_n_
	Signal _n_ ended the command, or the wait.

After Ctrl-C has ended the command or the wait, *zklock* releases the lock and
then dies of INT itself. The shell reports 130, and leaves the loop or script.

# ENVIRONMENT

*ZKLOCK_URL*, *ZKLOCK_USER*, *ZKLOCK_PASSWORD_FILE*
	The defaults for *--url*, *--user* and *--password-file*.

*ZKLOCK_PASSWORD*
	The password, unless a file is named. It overrides the URL's. The command
	inherits it, like the rest of the environment.

# EXAMPLES

Name the store, and check it:

```
export ZKLOCK_URL=zk://zk1:2181,zk2:2181,zk3:2181/locks
zklock init
zklock doctor
```

One writer, many readers, or three at a time:

```
zklock run -w 2m db/main -- migrate --all
zklock run -s db/main -- report
zklock run --limit 3 --max-hold 1h encoders -- encode film.mkv
zklock run db/main -- sh -c 'report --token "$ZKLOCK_TOKEN" | sort'
```

See who is in the way, and remove a holder that hangs:

```
zklock list jobs/
zklock status jobs/stuck
zklock status --json jobs/stuck | jq -r '.holders[].host'
zklock leader jobs/stuck
zklock watch jobs/stuck
zklock evict jobs/stuck
```

Sell tickets:

```
zklock stock set tickets 100
zklock stock take tickets 2 && book-seats 2
```

Print the tables for a database administrator:

```
zklock schema sqlite
```

## cron

With this crontab on every host, the backup runs once a night. *-E 0* makes it
no failure that another host got there first.

```
PATH=/usr/local/bin:/usr/bin:/bin
ZKLOCK_URL=zk://zk1:2181,zk2:2181,zk3:2181/locks
0 3 * * * zklock run -n -E 0 --min-hold 5m --max-hold 2h backup -- backup
```

## systemd

With this unit on every host, one scheduler runs and the others stand by.
*KillMode=mixed* sends TERM to *zklock* alone, which passes it on.

```
[Unit]
Description=The scheduler, on one host at a time
Wants=network-online.target
After=network-online.target

[Service]
Environment=ZKLOCK_URL=zk://zk1:2181,zk2:2181,zk3:2181/locks
Environment=ZKLOCK_USER=scheduler ZKLOCK_PASSWORD_FILE=%d/password
LoadCredential=password:/etc/scheduler/zookeeper-password
ExecStart=zklock run --note %H:8080 scheduler -- scheduler
KillMode=mixed
Restart=always
RestartSec=2

[Install]
WantedBy=multi-user.target
```

# SEE ALSO

*flock*(1), *timeout*(1), *zklock-bench*(1), *zklock*(3)
