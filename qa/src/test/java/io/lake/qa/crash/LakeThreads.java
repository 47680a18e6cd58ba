package io.lake.qa.crash;

import io.lake.qa.JavaProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Watches, through Linux's /proc, for a process to start one of Lake's threads. In a JobManager
 * that is the first outward sign that it recovers a table.
 */
final class LakeThreads {
  private final Path tasks;
  private final Set<Path> earlier;

  LakeThreads(JavaProcess process) throws IOException {
    tasks = Path.of("/proc/" + process.process().pid() + "/task");
    earlier = Set.copyOf(threads().stream().filter(LakeThreads::isLakes).toList());
  }

  boolean anyStarted() throws IOException {
    return threads().stream().anyMatch(thread -> !earlier.contains(thread) && isLakes(thread));
  }

  private List<Path> threads() throws IOException {
    try (Stream<Path> threads = Files.list(tasks)) {
      return threads.toList();
    }
  }

  private static boolean isLakes(Path thread) {
    try {
      return Files.readString(thread.resolve("comm")).startsWith("lake-");
    } catch (IOException ended) {
      return false;
    }
  }
}
