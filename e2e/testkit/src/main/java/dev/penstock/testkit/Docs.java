package dev.penstock.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Assertions;

/** Takes code out of the pages under docs/, and runs it. */
public final class Docs {
  private Docs() {}

  /** A page's code blocks in one language, in order. */
  public static List<String> blocks(String page, String language) {
    return Pattern.compile("(?s)```" + language + "\n(.*?)```")
        .matcher(Project.read("docs/" + page))
        .results()
        .map(block -> block.group(1))
        .toList();
  }

  /** The first code in a page's running text that begins with these words. */
  public static String inline(String page, String firstWords) {
    return Pattern.compile("`(" + Pattern.quote(firstWords) + "[^`]*)`")
        .matcher(Project.read("docs/" + page))
        .results()
        .map(code -> code.group(1))
        .findFirst()
        .orElseThrow(() -> new AssertionError(page + " does not say " + firstWords));
  }

  /** What a command prints on standard output. The calling test fails if the command does. */
  public static String run(Path folder, String... command)
      throws IOException, InterruptedException {
    Path errors = Files.createTempFile(folder, "errors", ".txt");
    Process process =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectError(errors.toFile())
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    Assertions.assertEquals(0, process.waitFor(), output + Files.readString(errors));
    return output;
  }

  /** The same for a Java program in one file, on the calling test's class path. */
  public static String runJava(Path folder, String source)
      throws IOException, InterruptedException {
    Path file = Files.writeString(folder.resolve("Program.java"), source);
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    return run(folder, java, "-cp", System.getProperty("java.class.path"), file.toString());
  }
}
