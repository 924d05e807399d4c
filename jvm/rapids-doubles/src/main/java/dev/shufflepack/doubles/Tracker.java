package dev.shufflepack.doubles;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** What the doubles have seen since {@link #reset}, and the place to interrupt an allocation. */
public final class Tracker {
  private static volatile Tracker current = new Tracker();

  private final Map<AutoCloseable, Long> open = new ConcurrentHashMap<>();
  private final List<String> ranges = Collections.synchronizedList(new ArrayList<>());
  private final AtomicInteger allocations = new AtomicInteger();
  private volatile int interruptedAllocation;
  private volatile Runnable interruption;

  private Tracker() {}

  public static Tracker reset() {
    current = new Tracker();
    return current;
  }

  public static Tracker current() {
    return current;
  }

  /** The buffers, column views and NVTX ranges that have not been closed. */
  public List<AutoCloseable> stillOpen() {
    return new ArrayList<>(open.keySet());
  }

  /** The device memory that the open buffers hold. */
  public long openBytes() {
    return open.values().stream().mapToLong(Long::longValue).sum();
  }

  /** The name of each NVTX range, in the order they began. */
  public List<String> ranges() {
    return new ArrayList<>(ranges);
  }

  public int allocations() {
    return allocations.get();
  }

  /** Runs {@code action} inside the nth allocation from now, counting from 1. It may throw. */
  public void duringAllocation(int nth, Runnable action) {
    interruption = action;
    interruptedAllocation = allocations.get() + nth;
  }

  public void beforeAllocation() {
    if (allocations.incrementAndGet() == interruptedAllocation) {
      interruption.run();
    }
  }

  public void rangeBegan(String name) {
    ranges.add(name);
  }

  public void opened(AutoCloseable resource, long deviceBytes) {
    open.put(resource, deviceBytes);
  }

  public void closed(AutoCloseable resource) {
    open.remove(resource);
  }
}
