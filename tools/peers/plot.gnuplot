# Throughput and wait against the number of clients, side by side. tools/compare sets `data` (a
# header, then rows of clients and each contender's two figures), `svg` and `clients`.
set terminal svg size 840,340 font "sans-serif,12" background "white"
set output svg
set datafile separator tab
set multiplot layout 1,2 margins 0.09,0.98,0.24,0.9 spacing 0.1
set logscale x 2
set logscale y
set format y "%g"
unset mytics
set border 3 linecolor "gray40"
set tics nomirror
set xlabel clients
set style data linespoints
set linetype 1 linecolor "#0072b2" linewidth 2 pointtype 7 pointsize 0.5
set linetype 2 linecolor "#56b4e9" linewidth 2 pointtype 6 pointsize 0.5
set linetype 3 linecolor "#d55e00" linewidth 2 pointtype 5 pointsize 0.5
set linetype 4 linecolor "#009e73" linewidth 2 pointtype 9 pointsize 0.5
set key at screen 0.5,0.01 center bottom vertical maxrows 1 width 2

set title "Cycles per second"
plot for [i = 1:4] data using 1:2 * i title columnheader(2 * i)

unset key
set title "99th percentile wait, ms"
plot for [i = 1:4] data using 1:2 * i + 1 title columnheader(2 * i)
unset multiplot
