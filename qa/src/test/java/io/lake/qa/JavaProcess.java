package io.lake.qa;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.lake.table.spi.location.TableLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A JVM that a test has started, with a directory of its own for its log and temporary files. */
public final class JavaProcess {
  /** For a test of a shaded jar, in which the JVM's verifier may find a class missing. */
  public static final String VERIFY_CLASSES = "-XX:+BytecodeVerificationRemote";

  private static final Set<Process> RUNNING = ConcurrentHashMap.newKeySet();

  static {
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> RUNNING.forEach(Process::destroyForcibly)));
  }

  private final Path directory;
  private final Process process;

  /** Standard error goes to the log, and so does standard output unless the test is to read it. */
  public JavaProcess(Path directory, List<String> arguments, boolean pipeOutput)
      throws IOException {
    this(Path.of(System.getProperty("java.home"), "bin", "java"), directory, arguments, pipeOutput);
  }

  /** The same with another Java than the test's. */
  public JavaProcess(Path java, Path directory, List<String> arguments, boolean pipeOutput)
      throws IOException {
    this.directory = directory;
    List<String> command = new ArrayList<>();
    command.add(java.toString());
    command.add("-Djava.io.tmpdir=" + Files.createDirectories(directory.resolve("tmp")));
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"));
    // Starting is most of what these processes do, and verifying classes is a good part of that.
    command.addAll(List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"));
    // Loading classes would otherwise set off several full collections.
    command.add("-XX:MetaspaceSize=512m");
    command.addAll(arguments);
    ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("FLINK_"));
    builder.environment().put("LC_ALL", "C.UTF-8");
    builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    builder.environment().put("SPARK_LOCAL_HOSTNAME", "localhost");
    if (pipeOutput) {
      builder.redirectError(log().toFile());
    } else {
      builder.redirectErrorStream(true).redirectOutput(log().toFile());
    }
    process = builder.start();
    RUNNING.add(process);
  }

  /** Options that open these packages of {@code java.base} to the class path. */
  public static List<String> opening(String... packages) {
    return Stream.of(packages).map(p -> "--add-opens=java.base/" + p + "=ALL-UNNAMED").toList();
  }

  public Process process() {
    return process;
  }

  public Path log() {
    return directory.resolve("log.txt");
  }

  /** What the log holds so far. */
  public String output() {
    return contentOf(log().toFile(), UTF_8);
  }

  public static void assertAlive(Stream<JavaProcess> processes) {
    assertThat(processes.filter(p -> !p.process.isAlive()).map(JavaProcess::log))
        .as("logs of processes that died unaided")
        .isEmpty();
  }

  public void pause() throws IOException, InterruptedException {
    signal("STOP");
  }

  public void resume() throws IOException, InterruptedException {
    signal("CONT");
  }

  /** Sends SIGTERM, and waits for the end. */
  public void stop() throws IOException, InterruptedException {
    process.destroy();
    process.waitFor(Await.PATIENCE.toSeconds(), TimeUnit.SECONDS);
    kill();
  }

  /** Sends SIGKILL, waits for the end, and removes the temporary files that the JVM could not. */
  public void kill() throws IOException {
    process.destroyForcibly().onExit().join();
    RUNNING.remove(process);
    TableLocation.of(directory.toString()).open().deleteTree("tmp");
  }

  private void signal(String name) throws IOException, InterruptedException {
    String command = "kill -" + name + " " + process.pid();
    assertThat(new ProcessBuilder("sh", "-c", command).start().waitFor()).as(command).isZero();
  }
}
