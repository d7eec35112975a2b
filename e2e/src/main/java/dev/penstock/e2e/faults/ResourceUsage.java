package dev.penstock.e2e.faults;

import dev.penstock.e2e.harness.Jvm;
import dev.penstock.testkit.Command;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a JVM would leak. The heap is measured after a full collection. */
record ResourceUsage(long heapKib, long directKib, int threads, int descriptors) {
  /** Without this a JVM does not know its direct memory, which Netty takes behind its back. */
  static final Map<String, String> ENVIRONMENT =
      Map.of("JAVA_TOOL_OPTIONS", "-XX:NativeMemoryTracking=summary");

  static ResourceUsage of(Jvm jvm) {
    String report = jcmd(jvm, "GC.class_histogram\nVM.native_memory");
    return new ResourceUsage(
        Long.parseLong(find("(?m)^Total +\\d+ +(\\d+)", report)) / 1024,
        Long.parseLong(find("Other \\(reserved=\\d+KB, committed=(\\d+)KB", report)),
        count(jvm, "task"),
        count(jvm, "fd"));
  }

  static LocalDateTime timeOfDay(Jvm jvm) {
    String printed = find("(?m)^([\\d-]{10} [\\d:]{8})$", jcmd(jvm, "Thread.print"));
    return LocalDateTime.parse(printed.replace(' ', 'T'));
  }

  static String jdkTool(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name).toString();
  }

  /** The margins are what pools of buffers, threads and connections swing by. */
  boolean isFlatSince(ResourceUsage before) {
    return heapKib <= before.heapKib + 2048
        && directKib <= before.directKib + 2048
        && threads <= before.threads + 5
        && descriptors <= before.descriptors + 15;
  }

  String since(ResourceUsage before) {
    return "heap %d to %d KiB, direct memory %d to %d KiB, threads %d to %d, descriptors %d to %d"
        .formatted(
            before.heapKib,
            heapKib,
            before.directKib,
            directKib,
            before.threads,
            threads,
            before.descriptors,
            descriptors);
  }

  private static String jcmd(Jvm jvm, String commands) {
    String pid = String.valueOf(jvm.process().pid());
    return Command.run(List.of(jdkTool("jcmd"), pid, commands), Map.of(), "");
  }

  private static String find(String regex, String text) {
    Matcher matcher = Pattern.compile(regex).matcher(text);
    if (!matcher.find()) {
      throw new IllegalStateException("jcmd printed no " + regex + " in:\n" + text);
    }
    return matcher.group(1);
  }

  private static int count(Jvm jvm, String folder) {
    Path entries = Path.of("/proc", String.valueOf(jvm.process().pid()), folder);
    return Objects.requireNonNull(entries.toFile().list()).length;
  }
}
