// Calls the model once a second, and prints how long that takes.
#include <@NAME@.h>

int call_model() {
@CALL@  return 0;
}

void setup() { Serial.begin(115200); }

void loop() {
  const unsigned long start = micros();
  if (call_model() == 0) {
    Serial.print(micros() - start);
    Serial.println(" microseconds");
  } else {
    Serial.println("The model gave an error.");
  }
  delay(1000);
}
