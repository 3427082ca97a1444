

aNoOpø*