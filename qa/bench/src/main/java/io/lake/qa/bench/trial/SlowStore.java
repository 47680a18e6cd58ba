package io.lake.qa.bench.trial;

import io.lake.table.internal.storage.LocalStorage;
import io.lake.table.spi.common.Threads;
import io.lake.table.spi.location.StorageProvider;
import io.lake.table.spi.location.TableLocation;
import io.lake.table.spi.storage.Storage;
import io.lake.table.spi.storage.Storage.InputFile;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A local directory as a remote store: each call, and each read of a file, waits and is counted.
 */
public final class SlowStore implements StorageProvider {
  static final String PREFIX = "slow://";

  private static final Duration LATENCY = Duration.ofMillis(50);
  private static final AtomicLong CALLS = new AtomicLong();

  /** What a client answers with no request. */
  private static final Set<String> FREE = Set.of("location", "settlesRaces", "length", "close");

  static long calls() {
    return CALLS.get();
  }

  @Override
  public int order() {
    return 0;
  }

  @Override
  public @Nullable Storage open(TableLocation location) {
    return location.path().startsWith(PREFIX)
        ? slow(Storage.class, new LocalStorage(location.path().substring(PREFIX.length())))
        : null;
  }

  private static <T> T slow(Class<T> type, T local) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              if (method.getDeclaringClass() == type && !FREE.contains(method.getName())) {
                CALLS.incrementAndGet();
                Threads.sleep(LATENCY);
              }
              try {
                Object result = method.invoke(local, arguments);
                return result instanceof InputFile file ? slow(InputFile.class, file) : result;
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            }));
  }
}
