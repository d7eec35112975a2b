package dev.penstock.cli.log;

import dev.penstock.cli.log.FieldMapping.Binding;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The fields that a format found in one line, by slot. Reused from line to line. */
final class LineFields {
  private final FieldMapping mapping;
  private final ByteSlice[] values;
  private final @Nullable Binding[] filledBy;
  private final boolean[] logged;

  /** The unit of a duration whose name does not tell, if the format does; else 0. */
  long durationUnitNanos;

  LineFields(FieldMapping mapping) {
    this.mapping = mapping;
    values = new ByteSlice[mapping.slots()];
    Arrays.setAll(values, slot -> new ByteSlice());
    filledBy = new Binding[values.length];
    logged = new boolean[values.length];
  }

  void clear() {
    Arrays.fill(filledBy, null);
    Arrays.fill(logged, false);
    durationUnitNanos = 0;
  }

  /** Takes a field. Its bytes must stay as they are until the line is cleared. */
  void offer(Binding[] bindings, ByteSlice value) {
    for (Binding binding : bindings) {
      boolean chosen = binding.rank() == Binding.CHOSEN;
      if (chosen) {
        mapping.markSeen(binding);
      }
      logged[binding.slot()] = true;
      Binding present = filledBy[binding.slot()];
      // A blank field gives way to any other, unless the user chose it.
      if ((present == null || binding.rank() < present.rank()) && (chosen || !value.isBlank())) {
        filledBy[binding.slot()] = binding;
        values[binding.slot()].set(value, 0, value.length());
      }
    }
  }

  /** Whether the line has a place for this, though it may be blank. */
  boolean logs(int slot) {
    return logged[slot];
  }

  @Nullable ByteSlice value(int slot) {
    return filledBy[slot] == null || values[slot].isBlank() ? null : values[slot];
  }

  @Nullable ByteSlice value(Column column) {
    return value(FieldMapping.slotOf(column));
  }

  boolean isChosen(Column column) {
    Binding binding = filledBy[FieldMapping.slotOf(column)];
    return binding != null && binding.rank() == Binding.CHOSEN;
  }

  /** 0 if neither the field's name nor the format tells. */
  long unitOfDuration() {
    Binding binding = filledBy[FieldMapping.slotOf(Column.DURATION)];
    return binding != null && binding.unitNanos() != 0 ? binding.unitNanos() : durationUnitNanos;
  }
}
