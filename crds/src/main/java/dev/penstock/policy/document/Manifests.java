package dev.penstock.policy.document;

import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import tools.jackson.core.JacksonException;

/**
 * Reads the Kubernetes objects of a YAML or JSON text one at a time, be they documents or the items
 * of a {@code List}. So its memory does not grow with the text.
 */
public final class Manifests {
  public static final int MAX_BYTES = 32 << 20;

  /** A text that can be read more than once, since only a failure tells that it is not JSON. */
  public interface Text {
    Reader open() throws IOException;
  }

  /** What is to be done with an object. */
  public enum Role {
    WANTED,
    LIST,
    SKIPPED
  }

  /** Takes the objects, and makes a list of results from them. */
  public interface Receiver {
    Role roleOf(String apiVersion, String kind);

    /** An object that is not wanted may lack all but its {@code apiVersion} and {@code kind}. */
    void accept(Node object);

    int resultCount();

    /** Drops later results. Items are given out before their list is known to be a sound one. */
    void keepOnly(int resultCount);

    /** Whether the rest of the text is of no interest. */
    boolean isDone();
  }

  private Manifests() {}

  /** Returns false if the text has no document with anything in it. */
  public static boolean read(Text text, Receiver receiver) throws IOException {
    try {
      String start;
      try (var saved = new SavedText(text.open(), false)) {
        start = saved.nextVisible(2);
      }
      Node.Unreadable notJson = null;
      if (start.startsWith("{")) {
        try (var saved = new SavedText(text.open(), false)) {
          JsonDocuments.read(saved, new ObjectParser(receiver));
          return true;
        } catch (JacksonException e) {
          // YAML can start with a brace too.
          notJson = JsonDocuments.unreadable(e);
          receiver.keepOnly(0);
        }
      }
      try (var saved = new SavedText(text.open(), true)) {
        var objects = new ObjectParser(receiver);
        YamlDocuments.read(saved, objects);
        boolean meantAsJson =
            (start.equals("{\"") || start.equals("{/")) && saved.lastVisible() == '}';
        if (notJson != null && meantAsJson && objects.failedAtOnce()) {
          receiver.keepOnly(0);
          receiver.accept(notJson);
        }
        return objects.foundAny();
      }
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }
}
