package dev.penstock.engine.match;

import java.util.List;

/**
 * The methods that an application might take a request for: its own, and then any that a method
 * override names. Reusable.
 */
final class MethodReadings {
  private static final List<String> OVERRIDE_HEADERS =
      List.of("x-http-method-override", "x-http-method", "x-method-override");

  /** Stands for more overrides than were read, and so might be any method. */
  static final String ANY = "*";

  private final ParameterValues methods = new ParameterValues();
  private final ParameterValues inQuery = new ParameterValues();

  void read(RequestHead request, RequestHeaders headers) {
    methods.clear();
    methods.add(request.method());
    for (int i = 0; i < OVERRIDE_HEADERS.size(); i++) {
      String name = OVERRIDE_HEADERS.get(i);
      CharSequence value;
      for (int index = 0; (value = headers.get(name, index)) != null; index++) {
        addList(value);
      }
      List<CharSequence> others = headers.otherwiseSpelled(name);
      for (int index = 0; index < others.size(); index++) {
        addList(others.get(index));
      }
    }
    inQuery.clear();
    inQuery.addFromQuery(request.target(), "_method");
    for (int i = 0; i < inQuery.size(); i++) {
      addList(inQuery.isFull() ? ANY : inQuery.get(i));
    }
  }

  long memoryBytes() {
    return methods.memoryBytes() + inQuery.memoryBytes();
  }

  int count() {
    return methods.size();
  }

  CharSequence get(int index) {
    return index > 0 && methods.isFull() ? ANY : methods.get(index);
  }

  private void addList(CharSequence list) {
    for (int at = 0; at < list.length(); ) {
      int comma = Slices.find(list, ',', at, list.length());
      CharSequence method = Slices.trimmed(list.subSequence(at, comma));
      if (!method.isEmpty()) {
        methods.add(method);
      }
      at = comma + 1;
    }
  }
}
