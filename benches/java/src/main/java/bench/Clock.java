package bench;

import java.lang.management.ManagementFactory;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Processor time for each call, which other programs disturb less than JMH's own clock. */
@State(Scope.Thread)
@AuxCounters(AuxCounters.Type.EVENTS)
public class Clock {
  private long calls;
  private long start;
  private double best;

  @Setup(Level.Iteration)
  public void restart() {
    calls = 0;
    best = 0;
    start = now();
  }

  void count(int events) {
    if (++calls == events) {
      double pass = sinceStart();
      best = best == 0 ? pass : Math.min(best, pass);
      calls = 0;
      start = now();
    }
  }

  /** That of the best pass over all events, or of the whole iteration if none has ended. */
  public double nanoseconds() {
    return best > 0 ? best : sinceStart();
  }

  private double sinceStart() {
    return (double) (now() - start) / calls;
  }

  private static long now() {
    return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
  }
}
