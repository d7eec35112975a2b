package dev.penstock.bench.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** A server that is one process, listening on a port of 127.0.0.1. */
public record Server(String name, Process process, int port) {
  public String url(String path) {
    return "http://127.0.0.1:" + port + path;
  }

  /** The CPU time of all its threads so far, in the kernel too. */
  public long cpuNanos() {
    return process.info().totalCpuDuration().orElseThrow().toNanos();
  }

  /** The same to the nanosecond, of each thread that is alive. */
  public Map<Path, Long> threadCpuNanos() throws IOException {
    Map<Path, Long> nanos = new HashMap<>();
    try (var threads = Files.newDirectoryStream(Path.of("/proc/" + process.pid() + "/task"))) {
      for (Path thread : threads) {
        nanos.put(
            thread, Long.parseLong(Files.readString(thread.resolve("schedstat")).split(" ", 2)[0]));
      }
    }
    return nanos;
  }

  public boolean isJava() {
    return status(process.toHandle(), "Name").equals("java");
  }

  public double residentMiB() {
    return mebibytes("VmRSS");
  }

  public double anonymousMiB() {
    return mebibytes("RssAnon");
  }

  public double peakResidentMiB() {
    return mebibytes("VmHWM");
  }

  private double mebibytes(String field) {
    return Long.parseLong(status(process.toHandle(), field).replace(" kB", "")) / 1024.0;
  }

  static String status(ProcessHandle process, String field) {
    try (Stream<String> lines = Files.lines(Path.of("/proc/" + process.pid() + "/status"))) {
      String line = lines.filter(l -> l.startsWith(field + ":")).findFirst().orElseThrow();
      return line.substring(field.length() + 1).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void stop() {
    process.destroyForcibly().onExit().join();
  }
}
