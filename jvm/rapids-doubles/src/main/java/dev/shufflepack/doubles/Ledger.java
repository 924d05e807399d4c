package dev.shufflepack.doubles;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** What the doubles have seen since {@link #reset}, and the place to make an allocation fail. */
public final class Ledger {
  private static volatile Ledger current = new Ledger();

  private final Set<AutoCloseable> open = ConcurrentHashMap.newKeySet();
  private final List<String> ranges = Collections.synchronizedList(new ArrayList<>());
  private final AtomicInteger allocations = new AtomicInteger();
  private volatile int failingAllocation;
  private volatile RuntimeException allocationFailure;

  private Ledger() {}

  public static Ledger reset() {
    current = new Ledger();
    return current;
  }

  public static Ledger current() {
    return current;
  }

  /** The buffers and NVTX ranges that have not been closed. */
  public List<AutoCloseable> stillOpen() {
    return new ArrayList<>(open);
  }

  /** The name of each NVTX range, in the order they began. */
  public List<String> ranges() {
    return new ArrayList<>(ranges);
  }

  public int allocations() {
    return allocations.get();
  }

  /** Makes the nth allocation from now throw {@code failure}, counting from 1. */
  public void failAllocation(int nth, RuntimeException failure) {
    allocationFailure = failure;
    failingAllocation = allocations.get() + nth;
  }

  public void beforeAllocation() {
    if (allocations.incrementAndGet() == failingAllocation) {
      throw allocationFailure;
    }
  }

  public void rangeBegan(String name) {
    ranges.add(name);
  }

  public void opened(AutoCloseable resource) {
    open.add(resource);
  }

  public void closed(AutoCloseable resource) {
    open.remove(resource);
  }
}
